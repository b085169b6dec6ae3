import type { HostState, ClusterState, InspectedNode } from '../../../src/domain/facts/cluster-state.ts';
import { flagsIn } from '../../../src/domain/facts/flags-and-config.ts';
import type { Conditions, KubeletSetup, Place } from '../../../src/domain/facts/host-conditions.ts';
import { reportOn } from '../../../src/domain/operations/upgrade/planner.ts';
import { changed, node, clusterState } from './cluster-states.ts';

export const GIB = 2 ** 30;
export const DAY_MS = 86_400_000;
export const NOW_MS = 1000 * DAY_MS;
export const FLAGS_FILE = '/etc/default/kubelet';

export function place(purpose: Place['purpose'], fields: Partial<Place> = {}): Place {
  const room = { freeBytes: 50 * GIB, totalBytes: 100 * GIB, freeInodes: 1e6 };
  return { purpose, path: `/${purpose}`, mount: '/', ...room, isWritable: true, isNoexec: false, ...fields };
}

export function kubelet(words: string[] = [], config = {}, fields: Partial<KubeletSetup> = {}): KubeletSetup {
  const flags = flagsIn(words, FLAGS_FILE);
  const file = { configPath: '/var/lib/kubelet/config.yaml', configModifiedMs: 0 };
  return { flags, runningFlags: flags, config, dropIns: {}, checkpoints: [], ...file, ...fields };
}

export function inspected(
  name: string,
  fields: Partial<Conditions> = {},
  host: Partial<HostState> = {},
  version = '1.33.4',
) {
  const conditions: Conditions = {
    nowMs: NOW_MS,
    aheadMs: [-500, 1000],
    hostname: name,
    kernel: '6.12.0',
    system: 'Debian',
    swaps: [],
    sysctls: {},
    places: [place('programs'), place('state'), place('kubeadm'), place('kubelet'), place('images')],
    kubelet: kubelet(),
    manifests: {},
    strayManifests: [],
    patches: {},
    editedUnits: [],
    certificates: [],
    missingFiles: [],
    ...fields,
  };
  const layout = name.startsWith('cp') ? { etcd: 'static-pod' } : {};
  return changed(node(name, version), { cgroupVersion: 2, layout }, { conditions, ...host });
}

/** With a healthy control plane, unless one is given. */
export function reportFor(nodes: InspectedNode[], fields: Partial<ClusterState> = {}, to = '1.34.3') {
  const hasOwn = nodes.some(({ role }) => role === 'control-plane');
  const all = hasOwn ? nodes : [inspected('cp1', {}, {}, nodes[0]?.kubeletVersion), ...nodes];
  const report = reportOn(clusterState(to, all, fields));
  const findings = report.findings.filter(({ id }) => id !== 'api-gap');
  return { ...report, findings, found: findings.map(({ severity, id }) => `${severity} ${id}`) };
}
