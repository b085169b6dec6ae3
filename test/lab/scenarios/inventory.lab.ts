import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { V1ConfigMap } from '@kubernetes/client-node';
import { beforeAll, describe, expect, it } from 'vitest';
import { waitFor } from '../lab.ts';
import { expectNoMark, expectStatus, expectVersionEverywhere } from './support/checks.ts';
import { FROM, TO, useCluster } from './support/scenario.ts';
import { BASTION_PORT, hideBehind, requireSudoPassword } from './support/site.ts';
import { startWriter, watchQuorum } from './support/writer.ts';

const PASSWORD = `sudo's "$word"`;
const PASSPHRASE = 'correct horse battery';
/** No host has its Node's name, and one has another Node's. */
const HOSTS = { cp1: 'alpha', cp2: 'cp1', cp3: 'gamma', w1: 'delta' };

const scenario = useCluster('inventory', { controlPlanes: 3, workers: 1 }, { rehearses: false });
const fileAt = (name: string) => join(scenario.belay.home, name);

function write(name: string, ...lines: string[]) {
  writeFileSync(fileAt(name), `${lines.join('\n')}\n`, { mode: 0o600 });
  return fileAt(name);
}

function inventory({
  hosts = HOSTS as Record<string, string>,
  bastion = true,
  variables = [] as string[],
} = {}) {
  const { lab } = scenario;
  const members = (role: string) =>
    lab.nodes
      .filter((node) => node.role === role && node.name in hosts)
      .map(({ name, address }) => `${hosts[name]} ansible_host=${address}`);
  const { address } = lab.node('w1');
  const path = write(
    'hosts.ini',
    ...['[kube_control_plane]', ...members('control-plane'), '[etcd:children]', 'kube_control_plane'],
    ...['[kube_node]', ...members('worker')],
    ...(bastion
      ? ['[bastion]', `bastion ansible_host=${address} ansible_port=${BASTION_PORT} ansible_user=nosudo`]
      : []),
    ...['[all:vars]', 'ansible_user=ops', `ansible_ssh_private_key_file=${fileAt('locked')}`, ...variables],
  );
  return ['-i', path];
}

beforeAll(async () => {
  const { lab, belay } = scenario;
  await Promise.all(lab.nodes.map((node) => requireSudoPassword(node, PASSWORD)));
  const knownHosts = write(
    'known_hosts',
    readFileSync(lab.knownHosts, 'utf8'),
    await hideBehind(lab, lab.node('w1')),
  );
  copyFileSync(lab.sshKey, fileAt('locked'));
  expectStatus(await lab.exec('ssh-keygen', ['-p', '-P', '', '-N', PASSPHRASE, '-f', fileAt('locked')]), 0);

  belay.variables = { KUBECONFIG: '', KEY_PASSPHRASE: PASSPHRASE };
  belay.target = [
    ...['--known-hosts', knownHosts, '--ssh-passphrase-env', 'KEY_PASSPHRASE'],
    ...['--sudo-password-file', write('password', PASSWORD)],
  ];
});

describe('a plan', () => {
  const plan = (...flags: string[]) => scenario.belay.plan('--to', TO, ...flags);
  const bastion = () => `nosudo@${scenario.lab.node('w1').address}:${BASTION_PORT}`;

  it('finds no way in without the bastion', async () => {
    const { blockers } = await plan(...inventory({ bastion: false }));
    expect(blockers).toMatchObject([{ id: 'ssh-unreachable' }]);
  });

  it("pairs each Node with its machine's host", async () => {
    const outcome = await plan(...inventory());
    expectStatus(outcome, 0);
    const { nodes } = JSON.parse(outcome.stdout) as { nodes: { name: string; address: string }[] };
    expect(Object.fromEntries(nodes.map(({ name, address }) => [name, address]))).toEqual(HOSTS);
  });

  it('blocks on a Node that the inventory lacks', async () => {
    const { cp3: _, ...hosts } = HOSTS;
    const { blockers } = await plan(...inventory({ hosts }));
    expect(blockers).toMatchObject([{ id: 'node-without-host', node: 'cp3' }]);
  });

  it('goes through a ProxyCommand of the inventory', async () => {
    const ssh = `ssh -i ${scenario.lab.sshKey} -o UserKnownHostsFile=${fileAt('known_hosts')} -W %h:%p ssh://${bastion()}`;
    const variables = [`ansible_ssh_common_args='-o ProxyCommand="${ssh}"'`];
    expectStatus(await plan(...inventory({ bastion: false, variables })), 0);
  });

  it('goes through the ProxyJump of ssh_config, with a kubeconfig and no inventory', async () => {
    const config = write(
      'ssh_config',
      `IdentityFile ${fileAt('locked')}`,
      ...[
        'Host way-in',
        `  HostName ${scenario.lab.node('w1').address}`,
        `  Port ${BASTION_PORT}`,
        '  User nosudo',
      ],
      ...['Host cp? w?', '  User ops', '  ProxyJump way-in'],
    );
    expectStatus(await plan('--kubeconfig', scenario.lab.kubeconfig, '--ssh-config', config), 0);
  });

  it('tries a wrong sudo password once', async () => {
    const { blockers } = await plan(...inventory(), '--sudo-password-file', write('wrong', 'hunter2'));
    expect(blockers).toMatchObject([{ id: 'sudo-password-wrong' }]);
    const failures = await Promise.all(
      scenario.lab.nodes.map((node) =>
        node.run("journalctl -t sudo | grep -c 'authentication failure' || true"),
      ),
    );
    expect(failures.map(Number).reduce((sum, count) => sum + count)).toBe(1);
  });
});

describe('an upgrade from the inventory alone', () => {
  it('takes three control planes to the target, the leader last, through a killed worker, with no write or quorum lost', async () => {
    const { belay, lab } = scenario;
    const writer = await startWriter(lab);
    const quorum = watchQuorum(lab);
    await lab.kubectl('create', 'secret', 'generic', 'before');
    expectStatus(await belay.upgrade('--to', TO, ...inventory(), '--detach'), 0);
    const order = (await belay.status()).nodes.map(({ name }) => name);
    const kubeadm = () => lab.node(order[1]).run("pgrep --full '[k]ubeadm upgrade node'");
    await waitFor('kubeadm on the second node', kubeadm, { timeoutMs: 12 * 60_000, intervalMs: 3000 });
    belay.killWorker();
    expectStatus(await belay.run('resume', '--watch'), 0);
    const { acknowledged, refused, longestGapMs } = await writer.stop();
    const { looks, fewestVoters, leader } = await quorum.stop();

    await expectVersionEverywhere(lab, TO);
    await expectNoMark(lab);
    const { items } = await lab.get<{ items: V1ConfigMap[] }>('configmaps');
    const stored = new Set(items.map(({ metadata }) => metadata?.name));
    console.log(
      `${acknowledged.length} writes, at most ${longestGapMs} ms apart; ${refused} refused; ${looks} looks at etcd`,
    );
    expect(acknowledged.length).toBeGreaterThan(100);
    expect(acknowledged.filter((name) => !stored.has(name))).toEqual([]);
    expect({ fewestVoters, leader }).toEqual({ fewestVoters: 2, leader: order[2] });
  });

  it("puts no password, passphrase or administrator's key into a history or a log", async () => {
    const { belay, lab } = scenario;
    const journal = await lab.node('w1').run('journalctl -t sudo');
    const everything = [await belay.historyText(), journal, readFileSync(fileAt('logs/worker.log'))].join();
    expect(everything).toContain('KEY_PASSPHRASE');
    expect(everything).not.toMatch(/\$word|correct horse|PRIVATE KEY|client-key-data/);
  });
});

it('restores all three members and every kubelet: the old version serves the objects of that time', async () => {
  const { belay, lab } = scenario;
  await lab.kubectl('delete', 'secret', 'before');
  await lab.kubectl('create', 'secret', 'generic', 'after');
  const { name } = (await belay.status()).cluster;
  expect(name).toMatch(/^kubernetes-[\da-f]{6}$/);
  expectStatus(await belay.restore(...inventory(), '--confirm', name), 0);

  await expectVersionEverywhere(lab, FROM);
  for (const { address } of lab.nodes.slice(0, 3)) {
    const server = `--server=https://${address}:6443`;
    expect(await lab.kubectl('get', 'secrets', '--output=name', server)).toBe('secret/before');
  }
  await expectNoMark(lab);
});
