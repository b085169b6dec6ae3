import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { waitFor, type LabNode } from '../../lab.ts';
import type { Scenario } from './scenario.ts';

export const PKI = '/etc/kubernetes/pki';

interface Listed {
  node: string;
  path?: string;
  servedBy: string[];
  fingerprint: string;
  ca: boolean;
  state: string;
  renewedBy: string;
}

export function certs({ belay }: Scenario, ...words: string[]) {
  const [first, ...rest] = words;
  return belay.run('certs', first, ...belay.target, ...rest);
}

export async function listed(scenario: Scenario) {
  const { stdout } = await certs(scenario, '--output=json');
  const { certificates, unread } = JSON.parse(stdout) as { certificates: Listed[]; unread: unknown[] };
  expect(unread).toEqual([]);
  return certificates;
}

/** Those that neither a renewal nor a rotation is meant to keep: all but the CAs and the kubelets' own. */
export function ofControlPlane(all: Listed[]) {
  return all.filter(({ ca, path = '' }) => !ca && !path.includes('/var/lib/kubelet/'));
}

/** From now on belay has an inventory and no kubeconfig. No host has its Node's name. */
export function useInventory({ lab, belay }: Scenario) {
  const hosts = (...roles: string[]) =>
    lab.machines.flatMap(({ name, role, address }) =>
      roles.includes(role) ? `host-${name} ansible_host=${address}` : [],
    );
  const path = join(belay.home, 'hosts.ini');
  const groups = [
    '[kube_control_plane]',
    ...hosts('control-plane'),
    '[etcd]',
    ...hosts('control-plane', 'etcd'),
  ];
  writeFileSync(path, [...groups, '[kube_node]', ...hosts('worker'), ''].join('\n'));
  belay.variables = { KUBECONFIG: '' };
  belay.target = ['-i', path, '--ssh-user', 'root', '--ssh-key', lab.sshKey, '--known-hosts', lab.knownHosts];
}

/** Kills the Temporal worker once a node has begun to install this draft, and resumes. */
export async function killDuring({ lab, belay }: Scenario, draft: string) {
  const hasBegun = async (node: LabNode) =>
    (await node.attempt(`ls /var/lib/belay/run/jobs/*/certificates/${draft}.files`)).status === 0;
  await waitFor(
    `the draft ${draft}`,
    async () => (await Promise.all(lab.nodes.map(hasBegun))).includes(true),
    {
      timeoutMs: 10 * 60_000,
      intervalMs: 1000,
    },
  );
  belay.killWorker();
  await belay.succeed('resume');
}

/** `shorten CA` copies a certificate with the same key, names and usages, to end at $END. */
const SHORTEN = `
shorten() (
  cd "$(mktemp -d)" && openssl x509 -out old && : >index
  printf '%s\\n' '[ca]' 'default_ca=a' '[a]' 'database=index' 'rand_serial=yes' 'new_certs_dir=.' 'policy=p' \\
    'copy_extensions=copy' '[p]' 'commonName=optional' >config
  openssl x509 -x509toreq -copy_extensions copyall -ext keyUsage,extendedKeyUsage,subjectAltName -in old -signkey "$2" -out request
  openssl ca -batch -notext -preserveDN -md sha256 -config config -cert "$1.crt" -keyfile "$1.key" -enddate "$END" -in request 2>log || cat log >&2
)`;

/** Issues every certificate of the control plane and of each kubelet again, with a life that ends in a moment. */
export async function shortenLives({ lab }: Scenario, lifeMs: number) {
  const endsAt = new Date(Date.now() + lifeMs);
  const prelude = `END=${endsAt.toISOString().replace(/\D/g, '').slice(2, 14)}Z${SHORTEN}`;
  const cp1 = lab.node('cp1');
  for (const node of lab.nodes) {
    const path = '/var/lib/kubelet/pki/kubelet-client-current.pem';
    const stdin = `${await node.run(`cat ${path}`)}\n`;
    const short = await cp1.run(
      `${prelude}\ncat >/root/pem; shorten ${PKI}/ca /root/pem </root/pem; openssl pkey -in /root/pem`,
      { stdin },
    );
    // Without rotation, the kubelet cannot replace it in time.
    await node.run(
      `cat >${path}; sed -i 's/^rotateCertificates: true/rotateCertificates: false/' /var/lib/kubelet/config.yaml`,
      {
        stdin: `${short}\n`,
      },
    );
  }
  for (const node of lab.nodes.filter(({ role }) => role === 'control-plane'))
    await node.run(`${prelude}
    cd ${PKI}
    for pair in apiserver:ca apiserver-kubelet-client:ca front-proxy-client:front-proxy-ca apiserver-etcd-client:etcd/ca \\
      etcd/server:etcd/ca etcd/peer:etcd/ca etcd/healthcheck-client:etcd/ca; do
      shorten ${PKI}/\${pair#*:} ${PKI}/\${pair%:*}.key <\${pair%:*}.crt >new; mv new \${pair%:*}.crt
    done
    for name in admin super-admin controller-manager scheduler; do
      file=/etc/kubernetes/$name.conf
      [ -f $file ] || continue
      sed -n 's/.*client-key-data: //p' $file | base64 -d >/root/key
      new=$(sed -n 's/.*client-certificate-data: //p' $file | base64 -d | shorten ${PKI}/ca /root/key | base64 -w 0)
      sed -i "s|client-certificate-data: .*|client-certificate-data: $new|" $file
    done`);
  return endsAt;
}

/** A key would be there as PEM, or in base64 as a kubeconfig has it. */
export async function expectNoKeyInHistories({ belay }: Scenario) {
  const text = await belay.historyText();
  expect(text).toContain('install-certificates');
  expect(text).not.toMatch(/PRIVATE KEY|UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW/);
}
