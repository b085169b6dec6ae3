import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { downloadsFor } from '../../../../src/domain/artifacts/downloads.ts';
import type { ClusterState } from '../../../../src/domain/facts/cluster-state.ts';
import { reportOn } from '../../../../src/domain/operations/upgrade/planner.ts';
import { visitsOf, visitPhasesOf } from '../../../../src/domain/plan/plan.ts';
import { DEFAULT_SPEC, type Spec } from '../../../../src/domain/spec.ts';
import { changed, node, clusterState } from '../../support/cluster-states.ts';

const TO = '1.34.3';

/** Its etcd has a member on each of cp1, w1 and a machine that is no Node. */
function withHostEtcd(
  version: string,
  options: Partial<Spec>,
  { service = {}, leader = 'e1', known = true } = {},
) {
  const names = ['cp1', 'e1', 'w1'];
  const view = (own: string) => ({
    members: names.map((id) => ({
      id,
      name: id,
      endpoint: id,
      peerUrls: [],
      version,
      healthy: true,
      isLeader: id === leader,
      isOwn: id === own,
    })),
    service: { isPlainBinary: true, servesV2: false, hasEventsMember: false, ...service },
  });
  const [cp1, e1, w1] = names.map((name) =>
    changed(node(name), { layout: { etcd: 'host-service' } }, { etcd: view(name) }),
  );
  const etcdMachines = known ? [{ name: 'e1', address: 'e1', ...e1.host }] : [];
  return clusterState(TO, [cp1, w1, node('w2')], {
    etcdMachines,
    spec: { ...DEFAULT_SPEC, to: TO, ...options },
  });
}

const order = (seen: ClusterState) =>
  visitsOf(reportOn(seen).plan).map(({ phase, node }) => `${phase} ${node.name}`);
const found = (seen: ClusterState, wanted = 'blocker') =>
  reportOn(seen).findings.flatMap(({ severity, id }) => (severity === wanted ? id : []));

describe('etcd as a host service', () => {
  const to = (version: string) => ({ etcd: { version } });

  it('goes first with its leader last, and a worker that has a member goes alone', () => {
    expect(order(withHostEtcd('3.5.16', to('3.5.30'), { leader: 'cp1' }))).toEqual([
      ...['etcd e1', 'etcd w1', 'etcd cp1'],
      ...['control-plane cp1', 'etcd-workers w1', 'workers w2'],
    ]);
  });

  it('moves unasked only where Kubernetes needs it', () => {
    expect(reportOn(withHostEtcd('3.5.10', {})).plan.etcd).toBe('3.5.32');
    expect(reportOn(withHostEtcd('3.5.16', {})).plan.etcd).toBeUndefined();
    expect(found(withHostEtcd('3.5.16', {}), 'warning')).toContain('etcd-behind');
    expect(found(withHostEtcd('3.5.24', {}), 'warning')).not.toContain('etcd-behind');
  });

  it.each<[string, ClusterState, string[]]>([
    ['3.5.26 to 3.6', withHostEtcd('3.5.26', to('3.6.5')), []],
    ['3.5.25 to 3.6', withHostEtcd('3.5.25', to('3.6.5')), ['etcd-hop-unsafe']],
    ['two minors', withHostEtcd('3.4.30', to('3.6.5')), ['etcd-hop-unsafe']],
    ['one below the floor', withHostEtcd('3.5.16', to('3.5.9')), ['etcd-too-old']],
    ['a minor back', withHostEtcd('3.6.5', to('3.5.30')), ['etcd-hop-unsafe']],
    [
      'v2 under 3.6',
      withHostEtcd('3.5.26', to('3.6.5'), { service: { servesV2: true } }),
      Array(3).fill('etcd-v2-in-use'),
    ],
    [
      'one in Docker',
      withHostEtcd('3.5.16', to('3.5.30'), { service: { isPlainBinary: false } }),
      Array(3).fill('layout-unsupported'),
    ],
    ['one in Docker that stays', withHostEtcd('3.5.16', {}, { service: { isPlainBinary: false } }), []],
    [
      'a member with no known machine',
      withHostEtcd('3.5.16', to('3.5.30'), { known: false }),
      ['etcd-hosts-unknown'],
    ],
  ])('blockers for %s', (_, seen, ids) => {
    expect(found(seen)).toEqual(ids);
  });

  it('warns that a restore needs every member', () => {
    expect(found(withHostEtcd('3.5.30', {}, { known: false }), 'warning')).toContain('no-restore-point');
  });
});

describe("Kubespray's layout", () => {
  const FLAG = 'kube-apiserver --audit-log-path';

  function kubespray(stored?: string, file?: string, live?: string, missingFiles: string[] = []) {
    const declared = { file: { [FLAG]: file }, live: { [FLAG]: live }, missingFiles };
    const layout = { controlPlane: 'kubespray' };
    const seen = clusterState(TO, [
      changed(node('cp1'), { layout }, { declared }),
      changed(node('w1'), { layout, arch: 'arm64' }),
    ]);
    return { ...seen, kubeadm: { ...seen.kubeadm, settings: { [FLAG]: stored } } } as ClusterState;
  }

  it.each<[string, ClusterState, string[]]>([
    ['all agree', kubespray('a', 'a', 'a'), []],
    ['only the file is ahead', kubespray('a', 'b', 'a'), []],
    ['a patch has the last word', kubespray('a', 'a', 'b'), []],
    ['the ConfigMap lacks a flag', kubespray(undefined, 'a', 'a'), ['kubeadm-config-stale']],
    ['the ConfigMap would bring one back', kubespray('a'), ['kubeadm-config-stale']],
    [
      "the first node's etcd certificate is not there",
      kubespray('a', 'a', 'a', ['/node-1.pem']),
      ['etcd-client-files-missing'],
    ],
  ])('blockers where %s', (_, seen, ids) => {
    expect(found(seen)).toEqual(ids);
  });

  it('is told that a new minor needs a release of Kubespray that supports it, and a new patch does not', () => {
    const firstLine = (to: string) => {
      const seen = kubespray();
      return visitPhasesOf(reportOn({ ...seen, spec: { ...seen.spec, to } }).plan).at(-1)
        ?.inventoryLines?.[0];
    };
    expect(firstLine('1.34.3')).toContain('a release of Kubespray that supports Kubernetes 1.34.');
    expect(firstLine('1.33.9')).toBe('kube_version: "1.33.9"');
  });

  it("gets lines for its inventory, with each architecture's checksums", () => {
    const url = (arch: string) => `https://dl.k8s.io/release/v${TO}/bin/linux/${arch}/kubelet`;
    const checksums = new Map([
      [url('amd64'), 'aa'],
      [url('arm64'), 'bb'],
    ]);
    const lines = visitPhasesOf(reportOn({ ...kubespray(), checksums }).plan)[0]?.inventoryLines ?? [];
    expect(parse(lines.join('\n'))).toEqual({
      kube_version: TO,
      kubelet_checksums: { amd64: { [TO]: 'sha256:aa' }, arm64: { [TO]: 'sha256:bb' } },
    });
  });
});

it('each node gets the files of its architecture, less those that its packages bring; Windows gets none', () => {
  const packaged = changed(node('w1'), { layout: { installer: 'apt' }, packaged: ['kubelet'] });
  const windows = node('w3', '1.33.4', { os: 'windows', host: undefined });
  const seen = clusterState(TO, [changed(node('cp1'), { arch: 'arm64' }), packaged, windows]);
  const files = visitsOf(reportOn(seen).plan).map(({ nodePlan }) =>
    downloadsFor(nodePlan, seen.spec).map(([, { url }]) => url.split('/linux/')[1]),
  );
  expect(files).toEqual([['arm64/kubeadm', 'arm64/kubelet'], ['amd64/kubeadm']]);
  expect(found(seen, 'info')).toEqual(['node-not-linux']);
});
