import { describe, expect, it } from 'vitest';
import { DEFAULT_SPEC } from '../../../../src/domain/spec.ts';
import { manifestsOf, podsIn } from '../../../../src/drivers/host/static-pods/manifests.ts';
import { inspected, reportFor } from '../../support/planned-nodes.ts';

function manifests(name: string, container: object, volumes: object[] = []) {
  const content = JSON.stringify({ metadata: { name }, spec: { containers: [container], volumes } });
  return manifestsOf(podsIn([{ path: `/m/${name}.yaml`, content }]));
}

/** With the next minor's kubeadm installed, or with no dry run at all. */
function blockers(live, written, { cluster = {}, patches = {}, ignore = ['hand-edit-lost'] } = {}) {
  const intended = written && { manifests: written, isExact: false };
  const { findings } = reportFor([inspected('cp1', { manifests: live, patches }, { intended })], {
    spec: { ...DEFAULT_SPEC, to: '1.34.3', ignore },
    preflight: { kubeadmConfigs: { cluster } },
  });
  expect(JSON.stringify(findings)).not.toContain('hush');
  return findings.flatMap(({ id, severity }) => (severity === 'blocker' ? id : []));
}

describe("etcd's data folder", () => {
  const etcd = (path: string, mountPath = '/var/lib/etcd', folder = mountPath) =>
    manifests(
      'etcd',
      { command: ['etcd', `--data-dir=${folder}`], volumeMounts: [{ name: 'etcd-data', mountPath }] },
      [{ name: 'etcd-data', hostPath: { path } }],
    );
  const usual = etcd('/var/lib/etcd');

  it.each([
    ['its volume', etcd('/var/lib/etcd-restored')],
    ['its flag', etcd('/var/lib/etcd', '/var/lib/etcd', '/var/lib/etcd/restored')],
    ['both', etcd('/data', '/data')],
  ])('blocks where %s was moved by hand', (_, live) => {
    expect(blockers(live, usual)).toEqual(['etcd-data-moved']);
    expect(blockers(live, undefined)).toEqual(['etcd-data-moved']);
  });

  it('may be where the ConfigMap or a patch puts it', () => {
    expect(blockers(etcd('/var/lib/etcd/'), usual)).toEqual([]);
    expect(blockers(etcd('/data'), etcd('/data'))).toEqual([]);
    expect(
      blockers(etcd('/data'), undefined, { cluster: { etcd: { local: { dataDir: '/data/' } } } }),
    ).toEqual([]);
    expect(blockers(etcd('/data'), undefined, { patches: { etcd: 'hostPath: { path: /data }' } })).toEqual(
      [],
    );
  });

  it('blocks where only the ConfigMap was changed', () => {
    const cluster = { etcd: { local: { dataDir: '/data' } } };
    expect(blockers(usual, undefined, { cluster })).toEqual(['etcd-data-moved']);
  });
});

describe("an API server's probes", () => {
  const PLAIN = { httpGet: { path: '/livez' } };
  const TCP = { tcpSocket: { port: 6443 } };
  const TOKEN = { httpGet: { httpHeaders: [{ name: 'Authorization', value: 'Bearer hush' }] } };
  const server = (probe?: object, anonymous = false) =>
    manifests('kube-apiserver', {
      command: ['kube-apiserver', `--anonymous-auth=${anonymous}`],
      ...{ livenessProbe: probe, readinessProbe: probe, startupProbe: probe },
    });

  it.each([TCP, TOKEN, undefined])('block as %j by hand, where it refuses anonymous requests', (probe) => {
    expect(blockers(server(probe), server(PLAIN))).toEqual(['probes-overwritten']);
    expect(blockers(server(probe), undefined)).toEqual(['probes-overwritten']);
  });

  it('block nothing where a patch sets them', () => {
    const patches = { 'kube-apiserver': 'livenessProbe readinessProbe startupProbe' };
    expect(blockers(server(TCP), server(TCP), { ignore: [] })).toEqual([]);
    expect(blockers(server(TCP), undefined, { patches, ignore: [] })).toEqual([]);
  });

  it('are an ordinary hand edit elsewhere, unless only their paths differ', () => {
    const written = server(PLAIN, true);
    expect(blockers(server(TOKEN, true), written, { ignore: [] })).toEqual(['hand-edit-lost']);
    expect(blockers(server({ httpGet: { path: '/healthz' } }, true), written, { ignore: [] })).toEqual([]);
  });
});
