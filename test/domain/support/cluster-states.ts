import type { HostState, ClusterState, InspectedNode } from '../../../src/domain/facts/cluster-state.ts';
import type { Pod } from '../../../src/domain/facts/cluster.ts';
import type { HostFacts } from '../../../src/domain/facts/host.ts';
import type { OciRuntime, RuntimeSetup } from '../../../src/domain/runtime/runtime.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';

export function oci(name: string, fields: Partial<OciRuntime> = {}): OciRuntime {
  return { name, path: `/usr/bin/${name}`, root: `/run/${name}`, exists: true, ...fields };
}

export function setup(fields: Partial<RuntimeSetup> = {}): RuntimeSetup {
  const runc = oci('runc');
  const monitors = [{ version: '1.7.24', oci: runc }];
  return {
    processVersion: '1.7.24',
    changedConfig: [],
    oci: runc,
    ociOnDisk: runc,
    monitors,
    orphans: [],
    ...fields,
  };
}

export function node(name: string, version = '1.33.4', fields: Partial<InspectedNode> = {}): InspectedNode {
  const role = name.startsWith('cp') ? 'control-plane' : 'worker';
  return {
    name,
    address: `${name}.invalid`,
    role,
    os: 'linux',
    machineId: name,
    kubeletVersion: version,
    runtime: 'containerd://1.7.24',
    ready: true,
    unschedulable: false,
    host: {
      facts: {
        machineId: name,
        arch: 'amd64',
        missingTools: [],
        programs: ['kubeadm', 'kubelet'],
        layout: {
          runtime: 'containerd',
          installer: 'binaries',
          supervisor: 'systemd',
          controlPlane: 'kubeadm',
          etcd: 'none',
        },
      },
      kubelet: { version, instance: '1', startedAtMs: 1000, healthy: true },
      runtime: { name: 'containerd', version: '1.7.24', versionOnDisk: '1.7.24', stale: false },
      setup: setup(),
      machine: { kubeletOutlastsRuntime: true, missingSlices: [] },
      components:
        role === 'worker' ? [] : [{ name: 'kube-apiserver', containerId: 'a', version, healthy: true }],
    },
    ...fields,
  };
}

export function pod(name: string, fields: Partial<Pod> = {}): Pod {
  return {
    namespace: 'shop',
    name,
    uid: name,
    node: 'w1',
    labels: {},
    controller: { kind: 'ReplicaSet', name },
    mirror: false,
    isProbePod: false,
    finished: false,
    ready: true,
    terminating: false,
    finalizers: [],
    usesEmptyDir: false,
    claims: [],
    containerIds: [],
    ...fields,
  };
}

export function clusterState(
  to: string,
  nodes: InspectedNode[],
  fields: Partial<ClusterState> = {},
): ClusterState {
  const version = nodes[0]?.kubeletVersion ?? to;
  return {
    spec: { ...DEFAULT_SPEC, to },
    takeOver: false,
    cluster: { uid: 'uid', name: 'test' },
    kubeadm: { version, addons: { coreDns: true, kubeProxy: true }, imageConfig: {} },
    lease: undefined,
    nodes,
    pods: [],
    unpaired: [],
    downloadErrors: [],
    ...fields,
  };
}

export function changed(
  base: InspectedNode,
  { layout, ...facts }: Partial<HostFacts>,
  host: Partial<HostState> = {},
) {
  const old = base.host as HostState;
  return {
    ...base,
    host: { ...old, ...host, facts: { ...old.facts, ...facts, layout: { ...old.facts.layout, ...layout } } },
  };
}
