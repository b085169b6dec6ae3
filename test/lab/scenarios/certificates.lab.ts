import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { expectStatus } from './support/checks.ts';
import { TO, useCluster } from './support/scenario.ts';

const scenario = useCluster('certificates', { workers: 0, addons: false });
const fileAt = (name: string) => join(scenario.belay.home, name);
const node = () => scenario.lab.node('cp1');
const keygen = async (...words: string[]) =>
  expectStatus(await scenario.lab.exec('ssh-keygen', ['-q', ...words]), 0);
const acceptedKeys = async () => {
  const journal = await node().run('journalctl --unit ssh --output cat');
  return new Set(
    [...journal.matchAll(/^Accepted publickey for ops .* ssh2: (\S+)/gm)].map(([, type]) => type),
  );
};

// The node lists no key of the user's, and known_hosts none of the node's. The API is reached through SSH too.
beforeAll(async () => {
  const { belay } = scenario;
  const [authority, key, host] = ['authority', 'key', 'host.pub'].map(fileAt);
  for (const path of [authority, key]) await keygen('-t', 'ed25519', '-N', '', '-f', path);
  writeFileSync(host, await node().run('ssh-keygen -y -f /etc/ssh/ssh_host_ed25519_key'));
  await keygen('-s', authority, '-I', 'operator', '-n', 'ops', `${key}.pub`);
  await keygen('-s', authority, '-I', 'cp1', '-h', '-n', 'cp1', host);
  const authorityKey = readFileSync(`${authority}.pub`, 'utf8').trim();
  await node().write({
    '/etc/ssh/authority.pub': [authorityKey],
    '/etc/ssh/host-cert.pub': [readFileSync(fileAt('host-cert.pub'), 'utf8').trim()],
    '/etc/ssh/sshd_config.d/certificates.conf': [
      'TrustedUserCAKeys /etc/ssh/authority.pub',
      'HostCertificate /etc/ssh/host-cert.pub',
    ],
  });
  await node().run('systemctl restart ssh');

  writeFileSync(fileAt('known_hosts'), `@cert-authority cp* ${authorityKey}\n`);
  const member = `cp1 ansible_host=${node().address} ansible_user=ops`;
  writeFileSync(fileAt('hosts.ini'), `[kube_control_plane]\n${member}\n[etcd]\ncp1\n`);
  belay.variables = { KUBECONFIG: '' };
  belay.target = ['-i', fileAt('hosts.ini'), '--known-hosts', fileAt('known_hosts'), '--ssh-key', key];
});

it('doctor finds a well node through certificates alone', async () => {
  const outcome = await scenario.belay.doctor();
  expectStatus(outcome, 0);
  expect([outcome.found, await acceptedKeys()]).toEqual([[], new Set(['ED25519-CERT'])]);
});

it('a plan is made where PAM takes 35 s to allow the login, and 20 s to open the session', async () => {
  await node().run(`cp /etc/pam.d/sshd /root/pam
    echo 'account required pam_exec.so /bin/sleep 35' >>/etc/pam.d/sshd
    echo 'session required pam_exec.so type=open_session /bin/sleep 20' >>/etc/pam.d/sshd`);
  try {
    const outcome = await scenario.belay.plan('--to', TO);
    expect(outcome.blockers).toEqual([]);
    expectStatus(outcome, 0);
  } finally {
    await node().run('cp /root/pam /etc/pam.d/sshd');
  }
});
