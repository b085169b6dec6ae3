// What can be judged without a node. The driver itself is proved in the lab.
import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { kubeadmArguments } from '../../../src/drivers/distributions/kubeadm/arguments.ts';
import { runsAlike } from '../../../src/drivers/host/static-pods/manifests.ts';
import { probeUrl } from '../../../src/drivers/host/static-pods/static-pods.ts';
import { receiveSnapshot } from '../../../src/drivers/host/etcd/snapshot-file.ts';
import { readReply } from '../../../src/drivers/host/grpc.ts';
import { safeId } from '../../../src/drivers/host/jobs/jobs.ts';

describe('a CRI reply', () => {
  const reply = (message: string, trailers: string) =>
    Buffer.from(`HTTP/2 200\r\n\r\n\0\0\0\0${String.fromCharCode(message.length)}${message}${trailers}`);

  it('counts where the message is whole and no status speaks against it', () => {
    expect(readReply(reply('abc', 'grpc-status: 0\r\n')).response?.toString()).toBe('abc');
    // As RHEL's curl prints it.
    expect(readReply(reply('abc', '')).response?.toString()).toBe('abc');
    expect(readReply(reply('', '')).response).toHaveLength(0);
    expect(readReply(reply('\ngrpc-status: 0\r\n', 'grpc-status: 14\r\n')).code).toBe(14);
    expect(readReply(reply('abc', '').subarray(0, -1)).error).toBe('an incomplete answer');
    expect(readReply(Buffer.from('HTTP/2 200\r\n\r\n')).error).toBe('an incomplete answer');
    expect(readReply(Buffer.alloc(0)).error).toBe('an incomplete answer');
  });

  it("gives the runtime's own words for an error", () => {
    const refusal = 'HTTP/2 200\r\ngrpc-status: 12\r\ngrpc-message: unknown service%21\r\n\r\n';
    expect(readReply(Buffer.from(refusal)).error).toBe('unknown service!');
  });
});

describe('an etcd snapshot', () => {
  const database = Buffer.alloc(4096, 7);
  const digest = createHash('sha256').update(database).digest();

  function receive(content: Buffer) {
    const folder = mkdtempSync(join(tmpdir(), 'belay-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    return { folder, done: receiveSnapshot(join(folder, 'etcd.db'), async (file) => file.write(content)) };
  }

  it('is kept for its owner alone', async () => {
    const { folder, done } = receive(Buffer.concat([database, digest]));
    await done;
    expect(statSync(join(folder, 'etcd.db')).mode & 0o777).toBe(0o600);
  });

  it('that was cut short leaves no file', async () => {
    const { folder, done } = receive(Buffer.concat([database.subarray(1), digest]));
    await expect(done).rejects.toThrow('does not match its own checksum');
    expect(readdirSync(folder)).toEqual([]);
  });

  it('whose folder cannot be made blocks the step, and says why', async () => {
    const { folder, done } = receive(Buffer.concat([database, digest]));
    await done;
    const belowFile = join(folder, 'etcd.db', 'etcd.db');
    await expect(receiveSnapshot(belowFile, async () => undefined)).rejects.toMatchObject({
      kind: 'blocked',
      message: expect.stringContaining('cannot keep the etcd snapshot'),
    });
  });
});

it('kubeadm is kept from adding an addon that the cluster lacks', () => {
  const run = { command: 'apply', version: '1.34.3', ignorePreflightErrors: [] } as const;
  const argumentsWith = (kubeProxy: boolean) =>
    kubeadmArguments({ ...run, ignorePreflightErrors: [], scope: { coreDns: true, kubeProxy } }).join(' ');
  expect(argumentsWith(true)).toBe('upgrade apply v1.34.3 --yes');
  expect(argumentsWith(false)).toBe(
    'upgrade apply v1.34.3 --yes --skip-phases=addon/kube-proxy --ignore-preflight-errors=ImagePull',
  );
});

it("kubeadm leaves Kubespray's addons and etcd alone, and gets its patches", () => {
  const scope = { coreDns: true, kubeProxy: true };
  const wrapper = { movesKubeProxy: false };
  const run = {
    command: 'node',
    version: '1.34.3',
    ignorePreflightErrors: ['SystemVerification'],
    scope,
    wrapper,
    patches: '/etc/kubernetes/patches',
  } as const;
  expect(kubeadmArguments({ ...run, etcdLayout: 'host-service' }).slice(2)).toEqual([
    '--skip-phases=addon/coredns,addon/kube-proxy',
    '--ignore-preflight-errors=SystemVerification,ImagePull,CoreDNSUnsupportedPlugins,CoreDNSMigration',
    '--etcd-upgrade=false',
    '--patches=/etc/kubernetes/patches',
  ]);
});

describe('stacked etcd', () => {
  const manifest = `spec:
  containers:
    - command: [etcd, --data-dir=/var/lib/etcd, '--initial-cluster=cp1=a,cp2=b', --initial-cluster-state=existing]
      image: etcd:3.5.16
      readinessProbe: { httpGet: { port: 2381, path: /readyz } }`;

  it('is kept where its next manifest differs only in how it joined and in the names of ports', () => {
    const next = manifest
      .replace(/'--initial.*existing/, '--initial-cluster=cp2=b')
      .replace('2381', 'probe-port');
    expect(runsAlike(manifest, `${next}\n      ports: [{ name: probe-port, containerPort: 2381 }]`)).toBe(
      true,
    );
    const scope = { coreDns: true, kubeProxy: true, keepsEtcd: true } as const;
    const run = { command: 'node', version: '1.34.3', ignorePreflightErrors: [], scope } as const;
    expect(kubeadmArguments(run)).toEqual(['upgrade', 'node', '--etcd-upgrade=false']);
  });

  it.each([
    ['an image', '3.5.16', '3.6.5'],
    ['a flag', '[etcd,', '[etcd, --snapshot-count=1,'],
    ['a probe', '/readyz', '/health'],
  ])('is restarted for %s', (_, from, to) => {
    expect(runsAlike(manifest, manifest.replace(from, to))).toBe(false);
  });

  it('is restarted where its manifests cannot be read', () => {
    expect(runsAlike('', '')).toBe(false);
  });
});

it("a component is asked at its manifest's probe, by a named port and over IPv6 too", () => {
  const manifest = `spec:
    containers:
      - name: etcd
        ports: [{ name: probe-port, containerPort: 2381 }]
        readinessProbe: { httpGet: { host: '::1', port: probe-port, path: /readyz } }`;
  expect(probeUrl('etcd', manifest)).toBe('http://[::1]:2381/readyz');
});

it.each([
  ['kube-apiserver', '--advertise-address=10.0.0.1, --secure-port=8443', 'https://10.0.0.1:8443/readyz'],
  [
    'kube-apiserver',
    "--advertise-address=10.0.0.1, '--bind-address=fd00::1'",
    'https://[fd00::1]:6443/readyz',
  ],
  ['kube-scheduler', '--bind-address=0.0.0.0', 'https://127.0.0.1:10259/healthz'],
  ['etcd', "'--listen-metrics-urls=http://127.0.0.1:2381,http://b:1'", 'http://127.0.0.1:2381/health'],
])('%s with TCP probes is asked where its flags say: %s', (name, flags, url) => {
  const container = `{ name: ${name}, command: [${name}, ${flags}], readinessProbe: { tcpSocket: { port: 1 } } }`;
  expect(probeUrl(name, `spec: { containers: [${container}] }`)).toBe(url);
});

it.each(['../etc', 'a b', '', '-rf'])('%j never names a folder on a node', (id) => {
  expect(() => safeId(id)).toThrow('is not the id of an upgrade');
});
