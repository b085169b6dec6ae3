import type { AddonUpgrade } from '../addons/upgrade.ts';
import type { ClusterIdentity, NodeRef } from '../facts/cluster.ts';
import type { ClusterPoint } from '../integrations/integrations.ts';
import type { CertificatePhase } from '../operations/certificates/steps.ts';
import type { Purpose } from '../operations/index.ts';
import { requireStep, stepOf, type NodePlan, type Scheduling } from './node-plan.ts';

/** What a plan is for. */
export interface PlanTarget {
  purpose: Purpose;
  /** The oldest version of any kubelet or API server. */
  from: string;
  /** Equal to `from` if Kubernetes stays as it is. */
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
  nodePlans: NodePlan[];
  schedulings: Scheduling[];
  /** Each begins when the one before it has ended. */
  phases: Phase[];
  /** Whether the cluster has disruption budgets. If so, the rollout uses them to choose which nodes drain together. */
  mindsBudgets?: boolean;
  /** Nodes with no visit, on which the upgrade that this one takes over may have left its working files. */
  inherited?: [node: string, address: string][];
  /** The workloads whose emptyDir data the drains may delete. Absent from a plan that an older belay made. */
  emptyDirs?: string[];
  /** The rollout then takes no Lease, and relies on each host's claim. */
  isApiDown?: boolean;
}

export type Phase = VisitPhase | ClusterPhase;

export interface VisitPhase {
  name: string;
  /** One node at a time, whatever maxUnavailable. */
  serial: boolean;
  rows: PlanRow[];
  /** The phase's staging group, 0 by default. Each hop is staged separately, as a node holds one staged version. */
  leg?: number;
  /** What the distribution's own inventory must say once this phase has begun. */
  inventoryLines?: string[];
}

/** A step that the rollout takes itself, for the whole cluster. rollout/cluster-steps.ts has their table. */
export type ClusterPhase =
  /** Waits for `belay resume` before the staging group `leg`, which starts another hop. */
  | { kind: 'await-resume'; leg: number }
  /** Looks at what works in the whole cluster. The look with number 0 is the baseline of the others. */
  | { kind: 'compare-cluster'; number: number }
  /** Watches the new control plane of the staging group `leg`, until the time is over or a person commits. */
  | { kind: 'soak-control-plane'; leg: number; lengthMs: number }
  /** Adds visits for the nodes that were created after the newest node in the plan. */
  | { kind: 'add-new-nodes'; newestNodeAtMs: number }
  | (ClusterChange & { number: number });

/** A cluster step that may change something. A plan numbers these from 0, and one that fails pauses the rollout. */
export type ClusterChange =
  | { kind: 'upgrade-addon'; addon: AddonUpgrade }
  /** Runs the hooks and the health gates of one point. The versions are those of the hop, or of the whole upgrade. */
  | { kind: 'run-hooks'; point: ClusterPoint; from: string; to: string }
  | CertificatePhase;

/** A tuple, as a plan of 5,000 rows has to fit into one payload. The numbers are indexes into the plan's lists. */
export type PlanRow = [node: string, address: string, nodePlan: number, scheduling: number];

/** A row of the plan, spelled out. */
export interface Visit extends Pick<VisitPhase, 'serial' | 'inventoryLines'> {
  /** The visit's position in the whole plan. */
  index: number;
  phase: string;
  leg: number;
  node: NodeRef;
  nodePlan: NodePlan;
  scheduling: Scheduling;
  /** The indexes of all visits to its host, in order. */
  visitsToHost: number[];
}

export function hasVisits(phase: Phase): phase is VisitPhase {
  return 'rows' in phase;
}

export function visitPhasesOf({ phases }: Pick<Plan, 'phases'>): VisitPhase[] {
  return phases.filter(hasVisits);
}

export function addonUpgradesOf({ phases }: Pick<Plan, 'phases'>): AddonUpgrade[] {
  return phases.flatMap((phase) => ('addon' in phase ? phase.addon : []));
}

export function hasWork(plan: Plan): boolean {
  return visitPhasesOf(plan).some(({ rows }) => rows.length > 0) || addonUpgradesOf(plan).length > 0;
}

export function visitsOf(plan: Plan): Visit[] {
  const rows = visitPhasesOf(plan).flatMap((phase) => phase.rows.map((row) => ({ phase, row })));
  const byHost = new Map<string, number[]>();
  return rows.map(({ phase, row: [name, address, nodePlanIndex, schedulingIndex] }, index) => {
    const [nodePlan, scheduling] = [plan.nodePlans[nodePlanIndex], plan.schedulings[schedulingIndex]];
    if (!nodePlan || !scheduling)
      throw new Error(`the plan's row for ${name} refers to data that the plan lacks`);
    const { serial, leg = 0, inventoryLines } = phase;
    const visitsToHost = byHost.get(name) ?? [];
    byHost.set(name, visitsToHost);
    visitsToHost.push(index);
    return {
      index,
      phase: phase.name,
      serial: serial || scheduling.isCanary === true,
      leg,
      inventoryLines,
      node: { name, address },
      nodePlan,
      scheduling,
      visitsToHost,
    };
  });
}

/** Every host on which these visits may leave files, each listed once. */
export function hostsOf(visits: Visit[]): Pick<Visit, 'node' | 'nodePlan'>[] {
  const backupHosts = visits.flatMap(({ nodePlan }) =>
    (stepOf(nodePlan, 'snapshot-etcd')?.backupHosts ?? []).map(({ name, address }) => ({
      node: { name, address },
      nodePlan,
    })),
  );
  return [...new Map([...visits, ...backupHosts].map((host) => [host.node.name, host])).values()];
}

/** The host on which a visit takes the etcd snapshot: the visited host if it has a member, or else another. */
export function snapshotSourceOf({ node, nodePlan }: Pick<Visit, 'node' | 'nodePlan'>): NodeRef {
  const { backupHosts } = requireStep(nodePlan, 'snapshot-etcd');
  const sources = backupHosts.filter(({ memberId }) => memberId !== undefined);
  return sources.find(({ name }) => name === node.name) ?? sources[0] ?? node;
}

/** `1.33.4 → 1.34.3`, with the runtime if that changes too. */
export function describePlanTarget({ purpose, from, to, runtime, etcd, image }: PlanTarget): string {
  if (purpose === 'restore') return `restore to ${to}`;
  if (purpose !== 'upgrade') return [from, purpose].filter(Boolean).join(', ');
  return [from === to ? to : `${from} → ${to}`, runtime, etcd && `etcd ${etcd}`, image && 'new image']
    .filter(Boolean)
    .join(', ');
}
