import type { ClusterIdentity } from '../facts/cluster.ts';
import { visitsOf, type PlanTarget, type Plan } from '../plan/plan.ts';
import type { Access, Spec } from '../spec.ts';
import type { Journal, VisitProgress } from '../visit/visit.ts';
import type { Start } from './orders.ts';
import type { PackedRollout } from './packing.ts';

/** The version of workflow inputs, memos and results. */
export const HISTORY_FORMAT = 2;

/** plan/format-1.ts migrates what the earlier format has stored. */
export function isReadableFormat(format: number): boolean {
  return format === 1 || format === HISTORY_FORMAT;
}

export const WORKFLOW_TYPES = {
  fleet: 'fleetRollout',
  plan: 'clusterPlan',
  cluster: 'clusterUpgrade',
  upgrade: 'nodeUpgrade',
  repair: 'nodeRepair',
  rollback: 'nodeRollback',
  restore: 'nodeRestore',
  patch: 'nodePatch',
  reboot: 'nodeReboot',
  run: 'nodeRun',
  renewal: 'nodeRenewal',
  rotation: 'nodeRotation',
  migration: 'nodeMigration',
  notification: 'notification',
} as const;

/** All have Temporal's type Keyword. */
export const SEARCH_ATTRIBUTES = {
  cluster: 'BelayCluster',
  upgrade: 'BelayUpgrade',
  node: 'BelayNode',
  state: 'BelayState',
} as const;

/** The workflow compares stored failures with this text, so it must not change. */
export const LEASE_DELETED = "someone has deleted the upgrade's Lease";

export const STATUS_QUERY = 'status';
export const IN_FLIGHT_QUERY = 'internal:in-flight';

/** The upgrade workflow's input. Its workflow id is the upgrade's id. */
export interface UpgradeRequest extends Start {
  format: typeof HISTORY_FORMAT;
  plan: Plan;
  spec: Spec;
  /** The open upgrade whose Lease this one may replace. */
  takeOverFrom?: string;
  /** Set by continue-as-new. */
  rollout?: PackedRollout;
}

/** The upgrade workflow's memo: enough to list, serve and show an upgrade with no Temporal worker alive. */
export interface UpgradeMemo {
  /** Written by whoever starts the workflow. */
  upgrade: UpgradeHeader;
  /** Written by the workflow whenever something changes; absent until a Temporal worker has first run it. */
  progress?: { atMs: number; rollout: PackedRollout; nodes?: { done: number; total: number } };
}

export interface UpgradeHeader extends PlanTarget, Start {
  format: number;
  cluster: ClusterIdentity;
  startedAtMs: number;
  /** Set if it runs a saved plan. */
  planDigest?: string;
  /** Set if a fleet rollout has started it. */
  fleetId?: string;
  /** Absent for the demo's simulated cluster, which only the demo's own Temporal worker can serve. */
  access?: Access;
}

/** The memo of a visit's workflow. */
export interface VisitMemo {
  progress?: VisitProgress;
  journal?: Journal;
}

export function upgradeHeaderOf(
  { cluster, purpose, from, to, runtime, etcd, image, ignored }: Plan,
  rest: Omit<UpgradeHeader, keyof PlanTarget | 'format' | 'cluster'>,
): UpgradeHeader {
  return { format: HISTORY_FORMAT, cluster, purpose, from, to, runtime, etcd, image, ignored, ...rest };
}

/** The workflow task timeout ranges from Temporal's default to Temporal's maximum. */
const TASK_TIMEOUT_MS = { least: 10_000, aVisit: 10, most: 120_000 };

/** A larger plan takes longer to replay. The timeout stays low, since a dead Temporal worker's task waits it out. */
export function taskTimeoutMs(plan: Plan): number {
  const { least, aVisit, most } = TASK_TIMEOUT_MS;
  return Math.min(least + aVisit * visitsOf(plan).length, most);
}

export function taskQueueOf(cluster: Pick<ClusterIdentity, 'uid'>): string {
  return `belay-${cluster.uid}`;
}

/** An upgrade's id also names folders on nodes, so it has only characters that are safe in a path and a shell. */
export function upgradeIdFor(
  plan: Pick<Plan, 'cluster' | 'purpose' | 'to'>,
  now: Date,
  nonce: string,
): string {
  const name = plan.cluster.name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 30)
    .replace(/^-|-$/g, '');
  const day = now.toISOString().slice(0, 10).replaceAll('-', '');
  return `${name || 'cluster'}-${plan.purpose === 'upgrade' ? plan.to : plan.purpose}-${day}-${nonce}`;
}
