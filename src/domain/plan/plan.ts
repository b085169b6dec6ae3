import type { RkeRelease } from '../distributions/rke1/release.ts';
import type { EtcdChange, BackupHost } from '../etcd/members.ts';
import type { ClusterIdentity, Role, NodeRef } from '../facts/cluster.ts';
import type { PackageManager } from '../facts/packages.ts';
import type { Program } from '../facts/programs.ts';
import { describeRestoring, type Restoring } from '../operations/restore/restore-point.ts';
import type { GroupLimit } from '../rollout/max-unavailable.ts';
import type { RuntimeChange } from '../runtime/runtime.ts';
import { needsDrain, REMEDIES, type Remedy } from '../visit/remedies.ts';

/** A host is visited as `etcd` for its member alone. It need not be a Node. */
export type VisitRole = Role | 'etcd';

/** What a plan is for. */
export interface PlanTarget {
  purpose: 'upgrade' | 'repair' | 'restore';
  /** The oldest version of any kubelet or API server. */
  from: string;
  /** The same, where Kubernetes stays as it is. */
  to: string;
  /** In words, such as `cri-o 1.31.0 with crun`. */
  runtime?: string;
  /** The version that etcd as a host service moves to. */
  etcd?: string;
  /** Whether any node boots a new machine image. */
  image?: boolean;
  /** The ids of the blockers that were overridden. */
  ignored?: string[];
}

/** What `plan` prints is what the workflow runs. */
export interface Plan extends PlanTarget {
  cluster: ClusterIdentity;
  /** Most nodes need the same changes, so rows share these. */
  profiles: Profile[];
  phases: Phase[];
  /** Whether the cluster has disruption budgets, by which nodes that go together are then chosen. */
  mindsBudgets?: boolean;
  /** When the youngest Node was made. One that is younger has joined since. */
  newestNodeAtMs?: number;
  /** Nodes with no visit, on which the upgrade that this one takes over may have left its working files. */
  inherited?: [node: string, address: string][];
  /** The workloads whose emptyDir data its drains may delete. Absent from a plan that an earlier belay made. */
  emptyDirs?: string[];
}

export interface Profile {
  role: VisitRole;
  arch: string;
  programs: Program[];
  /** Those of them that come from the node's own repositories. */
  packages?: { manager: PackageManager; programs: Program[] };
  kubeletFrom: string;
  kubeletTo: string;
  /** The version of its API server, on a control-plane node. */
  controlPlaneFrom?: string;
  /** Undefined where Kubernetes stays as it is, or is not kubeadm's. */
  kubeadm?: 'apply' | 'node';
  /** kubeadm moves its control plane, and a later visit of the same hop its kubelet. */
  leavesKubelet?: boolean;
  /** What the node's containers become, on RKE1. */
  containers?: RkeRelease;
  /** Set where the change is a new machine image, with the runtime's version if that was named. */
  image?: { goesBack: boolean; runtime?: string };
  kubespray?: KubesprayOptions;
  /** The hand edits that kubeadm is made to carry over, by name: their values may be secrets. */
  keeps?: string[];
  etcdLayout?: 'static-pod' | 'host-service' | 'container' | 'external';
  etcd?: EtcdChange;
  /** The member that restarts last. One that has become the leader by its turn hands over to that one. */
  etcdHeir?: string;
  snapshotsEtcd: boolean;
  /** What is kept along with the snapshot, for `belay restore`. */
  restorePoint?: { cluster: ClusterIdentity; keepers: BackupHost[]; snapshotOnly?: boolean };
  runtime?: RuntimeChange;
  /** What it takes to get a runtime that is older than its file onto that file. */
  staleRuntime?: 'restart-runtime' | 'recreate-pods';
  /** Its runtime cannot be restarted under its containers. */
  restartStopsPods?: boolean;
  reboots: boolean;
  /** Its pods stay through a patch of the kubelet. */
  skipsDrain?: boolean;
  /** The first worker of its kind, which goes alone. */
  isCanary?: boolean;
  /** Of a worker's machine. */
  kind?: string;
  limits?: GroupLimit[];
  repair?: Repair;
  restore?: Restoring;
}

/** For a visit that leaves Kubernetes as it is. */
export function bareProfile(role: VisitRole, arch: string, kubelet: string): Profile {
  return {
    role,
    arch,
    programs: [],
    kubeletFrom: kubelet,
    kubeletTo: kubelet,
    snapshotsEtcd: false,
    reboots: false,
  };
}

export function movesKubernetes({ kubeadm, containers }: Profile): boolean {
  return (kubeadm ?? containers) !== undefined;
}

/** As in the lab, where there is little to drain. */
const USUAL_VISIT_MS: Record<VisitRole, number> = { 'control-plane': 240_000, worker: 45_000, etcd: 45_000 };

export function usualDurationMs({ kubeadm, role }: Profile): number {
  return USUAL_VISIT_MS[kubeadm ? role : 'worker'];
}

export interface KubesprayOptions {
  /** The node's folder of kubeadm patches, if it holds any. */
  patches?: string;
  /** kube-proxy may not be newer than any API server, so it moves with the last. */
  movesKubeProxy: boolean;
}

export interface Repair {
  /** By id. */
  failures: string[];
  ladder: Remedy[];
  /** A node that is broken already has no state worth going back to. */
  isBroken: boolean;
  /** Its kubelet's file is of another minor version, which no restart may bring in. */
  keepsKubelet: boolean;
}

/** A phase begins when the one before it has ended. */
export interface Phase {
  name: string;
  /** One node at a time, whatever maxUnavailable. */
  serial: boolean;
  rows: PlanRow[];
  /** A node has one version staged at a time, so a plan of several hops is staged group by group. 0 if left out. */
  leg?: number;
  /** It begins a further hop, which waits for a person. */
  awaitsResume?: boolean;
  /** What Kubespray's inventory or RKE1's cluster.yml must say once it has begun. */
  inventoryLines?: string[];
}

/** A tuple, as a plan of 5,000 rows has to fit into one payload. */
export type PlanRow = [node: string, address: string, profile: number];

/** A row of the plan, spelled out. */
export interface Visit extends Pick<Phase, 'serial' | 'awaitsResume' | 'inventoryLines'> {
  /** Its place in the whole plan. */
  index: number;
  phase: string;
  leg: number;
  node: NodeRef;
  profile: Profile;
  /** The indexes of all visits to its host, in order. */
  visitsToHost: number[];
}

export function visitsOf(plan: Plan): Visit[] {
  const rows = plan.phases.flatMap((phase) => phase.rows.map((row) => ({ phase, row })));
  const byHost = new Map<string, number[]>();
  return rows.map(({ phase, row: [name, address, profileIndex] }, index) => {
    const profile = plan.profiles[profileIndex];
    if (!profile) throw new Error(`the plan has no profile ${profileIndex} for ${name}`);
    const { serial, leg = 0, awaitsResume, inventoryLines } = phase;
    const visitsToHost = byHost.get(name) ?? [];
    byHost.set(name, visitsToHost);
    visitsToHost.push(index);
    return {
      index,
      phase: phase.name,
      serial: serial || profile.isCanary === true,
      leg,
      awaitsResume,
      inventoryLines,
      node: { name, address },
      profile,
      visitsToHost,
    };
  });
}

/** Every host on which these visits may leave files, once. */
export function hostsOf(visits: Visit[]): Pick<Visit, 'node' | 'profile'>[] {
  const backupHosts = visits.flatMap(({ profile }) =>
    (profile.restorePoint?.keepers ?? []).map(({ name, address }) => ({ node: { name, address }, profile })),
  );
  return [...new Map([...visits, ...backupHosts].map((host) => [host.node.name, host])).values()];
}

/** The host whose member a visit saves etcd from: its own, if it has one. */
export function snapshotSourceOf({ node, profile }: Pick<Visit, 'node' | 'profile'>): NodeRef {
  const sources = (profile.restorePoint?.keepers ?? []).filter(({ memberId }) => memberId !== undefined);
  return sources.find(({ name }) => name === node.name) ?? sources[0] ?? node;
}

/** `1.33.4 → 1.34.3`, with the runtime if that changes too. */
export function describePlanTarget({ purpose, from, to, runtime, etcd, image }: PlanTarget): string {
  if (purpose === 'repair') return `${from}, repair`;
  if (purpose === 'restore') return `restore to ${to}`;
  return [from === to ? to : `${from} → ${to}`, runtime, etcd && `etcd ${etcd}`, image && 'new image']
    .filter(Boolean)
    .join(', ');
}

/** A profile's changes in words, in the order in which they happen. */
export function describeChanges(profile: Profile): string[] {
  const { repair, restore, etcd, packages, runtime, staleRuntime, controlPlaneFrom, kubeletFrom, kubeletTo } =
    profile;
  if (repair) return describeEscalation(repair.ladder);
  if (restore) return describeRestoring(restore, profile);
  const snapshot = profile.snapshotsEtcd ? ['etcd snapshot'] : [];
  if (etcd) return [...snapshot, `etcd ${etcd.from} → ${etcd.to}`];
  const controlPlane = controlPlaneFrom && `control plane ${controlPlaneFrom} → ${kubeletTo}`;
  if (profile.leavesKubelet)
    return [...snapshot, controlPlane ?? 'kubeadm', 'no drain, and the kubelet later'];
  if (profile.image) {
    const kubelet = kubeletFrom === kubeletTo ? '' : `, with kubelet ${kubeletFrom} → ${kubeletTo}`;
    return [...snapshot, ...(controlPlane ? [controlPlane] : []), `reboot into the new image${kubelet}`];
  }
  const recreates = runtime?.recreatesPods === true || staleRuntime === 'recreate-pods';
  const staying = profile.role === 'control-plane' ? 'static pods, etcd last' : 'static pods';
  const oci = runtime && [runtime.ociTo, runtime.ociVersion].join(' ').trim();
  return [
    ...snapshot,
    controlPlane,
    profile.skipsDrain && 'no drain',
    recreates && (profile.restartStopsPods ? 'restart every container' : `recreate DaemonSet and ${staying}`),
    staleRuntime && !runtime?.installs && 'restart the stale runtime',
    runtime?.installs && `${runtime.name} ${runtime.from} → ${runtime.to}${byManager(runtime.packages)}`,
    runtime && (oci === runtime.ociFrom ? `keep ${oci}` : `${runtime.ociFrom} → ${oci ?? ''}`),
    movesKubernetes(profile)
      ? `kubelet ${kubeletFrom} → ${kubeletTo}${byManager(packages)}`
      : 'restart the kubelet',
    profile.containers && `containers of ${profile.containers.version}`,
    profile.reboots && 'reboot',
  ].filter((change) => typeof change === 'string');
}

function byManager(packages: { manager: PackageManager } | undefined): string {
  return packages ? `, by ${packages.manager}` : '';
}

function describeEscalation(escalation: Remedy[]): string[] {
  if (escalation.length === 0) return ['prove and uncordon'];
  return escalation.map((remedy, position) => {
    const drain = needsDrain(remedy) ? 'drain and ' : '';
    return `${position > 0 ? 'failing that, ' : ''}${drain}${REMEDIES[remedy].title}`;
  });
}
