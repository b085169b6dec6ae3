import type { ClusterIdentity } from './cluster.ts';
import type { Program } from './downloads.ts';
import type { NodeRef } from './world.ts';

export type Role = 'control-plane' | 'worker';

/** What `plan` prints is what the workflow runs. */
export interface Plan {
  cluster: ClusterIdentity;
  /** The oldest version of any kubelet or API server. */
  from: string;
  to: string;
  /** Most nodes need the same changes, so rows share these. */
  profiles: Profile[];
  phases: Phase[];
}

export interface Profile {
  role: Role;
  arch: string;
  programs: Program[];
  kubeletFrom: string;
  /** The version of its API server, on a control-plane node. */
  controlPlaneFrom?: string;
  kubeadm: 'apply' | 'node';
  snapshotsEtcd: boolean;
  restartsRuntime: boolean;
}

/** A phase begins when the one before it has ended. */
export interface Phase {
  name: string;
  /** One node at a time, whatever the allowance. */
  serial: boolean;
  rows: PlanRow[];
}

/** A tuple, as a plan of 5,000 rows has to fit into one payload. */
export type PlanRow = [node: string, address: string, profile: number];

/** A row of the plan, spelled out. */
export interface Visit {
  /** Its place in the whole plan. */
  index: number;
  phase: string;
  serial: boolean;
  node: NodeRef;
  profile: Profile;
}

export function visitsOf(plan: Plan): Visit[] {
  const rows = plan.phases.flatMap((phase) => phase.rows.map((row) => ({ phase, row })));
  return rows.map(({ phase, row: [name, address, profileIndex] }, index) => {
    const profile = plan.profiles[profileIndex];
    if (!profile) throw new Error(`the plan has no profile ${profileIndex} for ${name}`);
    return { index, phase: phase.name, serial: phase.serial, node: { name, address }, profile };
  });
}

/** A profile's changes in words, in the order in which they happen. */
export function describeChanges(profile: Profile, to: string): string[] {
  return [
    ...(profile.snapshotsEtcd ? ['etcd snapshot'] : []),
    ...(profile.controlPlaneFrom ? [`control plane ${profile.controlPlaneFrom} → ${to}`] : []),
    ...(profile.restartsRuntime ? ['restart the stale runtime'] : []),
    `kubelet ${profile.kubeletFrom} → ${to}`,
  ];
}

export interface Finding {
  id: string;
  severity: 'blocker' | 'warning' | 'info';
  node?: string;
  message: string;
  remedy: string;
}

export interface PlanReport {
  plan: Plan;
  findings: Finding[];
  /** Nodes that already run the target, and are left alone. */
  finished: string[];
  /** The upgrade that holds the cluster's Lease. */
  openUpgradeId?: string;
}

export function hasBlockers(report: PlanReport): boolean {
  return report.findings.some((finding) => finding.severity === 'blocker');
}
