/** What all maintenance shares: the steps around a node's change, and the cluster steps around the visits. */
import { findingsOf } from '../../checks/index.ts';
import { orNone } from '../../checks/not-run.ts';
import { ignoredAmong } from '../../checks/overrides.ts';
import { podsLosingData } from '../../checks/pods.ts';
import { workloadsOf } from '../../drain/empty-dirs.ts';
import { etcdLayoutOf } from '../../etcd/hosts.ts';
import { restartStopsPods, type ClusterState, type InspectedNode } from '../../facts/cluster-state.ts';
import type { Finding } from '../../findings/finding.ts';
import { withComparisons } from '../../plan/comparisons.ts';
import { forecastOf } from '../../plan/forecast.ts';
import type { NodePlan } from '../../plan/node-plan.ts';
import type { ClusterPhase, Plan } from '../../plan/plan.ts';
import type { PlanReport } from '../../plan/report.ts';
import { PlanRows, type DraftPhase, type DraftVisit } from '../../plan/rows.ts';
import { stepList, type Step } from '../../plan/steps.ts';
import type { Order } from '../../rollout/order.ts';
import { oldest } from '../../version.ts';
import { hooksAt, numbered } from '../upgrade/cluster-changes.ts';
import { isFinished } from '../upgrade/nodes-to-visit.ts';
import type { Maintenance } from './maintenance.ts';

export type MaintenanceState = ClusterState & { spec: { maintenance: Maintenance } };

/** An unattended upgrade may begin at any time, and a reboot must not cut it off. */
export const PACKAGE_LOCK: Step = { kind: 'await-package-lock' };

export interface NodeChange {
  /** These run before the node has a disruption slot. */
  prepare?: Step[];
  /** By default, a whole drain. */
  drain?: Step;
  change: Step[];
  /** Run on the files from before, these undo the change. Without them, a node that fails stays cordoned. */
  undo?: Step[];
}

export function planVisit(
  node: InspectedNode,
  { spec }: MaintenanceState,
  order: Order,
  own: NodeChange,
): DraftVisit {
  const { prepare = [], drain, change, undo } = own;
  const hasMember = order.hasMember(node);
  // The operator's own command may be meant to replace the runtime.
  const runtime = spec.maintenance.kind === 'run' ? undefined : node.host?.runtime.versionOnDisk;
  const prove: Step = { kind: 'prove', runtime, settles: true };
  const steps = stepList(
    { kind: 'stage', steers: drain === undefined },
    ...prepare,
    { kind: 'acquire-slot', nextLeader: hasMember && !drain ? order.nextLeader : undefined },
    { kind: 'await-health-gates' },
    { kind: 'take-baseline' },
    { kind: 'before-drain-hooks' },
    drain ?? { kind: 'drain' },
    spec.hooks?.afterDrain && { kind: 'after-drain-hooks' },
    ...change,
    prove,
    { kind: 'after-upgrade-hooks' },
    { kind: 'await-approval' },
    { kind: 'prove-after-waits' },
    { kind: 'uncordon', isUpgraded: true },
    { kind: 'watch-in-service' },
  );
  const nodePlan: NodePlan = {
    operation: spec.maintenance.kind,
    course: undo ? 'forward' : 'one-way',
    role: node.role,
    arch: node.host?.facts.arch ?? 'unknown',
    kubeletFrom: node.kubeletVersion,
    kubeletTo: node.kubeletVersion,
    etcdLayout: etcdLayoutOf(node, hasMember),
    restartStopsPods: restartStopsPods(node),
    steps,
    rollback: undo ? [...undo, prove, { kind: 'uncordon' }] : [],
  };
  return { node, nodePlan, scheduling: order.schedulingOf(node) };
}

/** `ownFindings` are those of the operation's own checks. */
export function reportOnPhases(
  state: MaintenanceState,
  phases: (DraftPhase | ClusterPhase)[],
  ownFindings: Finding[] = [],
): PlanReport {
  const emptyDirPods = podsLosingData(state);
  const plan = { ...planOf(state, phases), emptyDirs: workloadsOf(emptyDirPods.drained) };
  const findings = findingsOf(state, plan, ownFindings);
  return {
    plan: { ...plan, ...ignoredAmong(findings) },
    findings,
    forecast: forecastOf(plan, state),
    emptyDirPods,
    finished: state.nodes
      .filter((node) => node.host && !node.isLeftOut && isFinished(node, state))
      .map(({ name }) => name),
    openUpgradeId: state.lease?.upgradeId,
  };
}

function planOf(state: MaintenanceState, all: (DraftPhase | ClusterPhase)[]): Plan {
  const { spec } = state;
  const drafts = all.filter((draft) => !('visits' in draft) || draft.visits.length > 0);
  const version = oldest(state.nodes.map(({ kubeletVersion }) => kubeletVersion)) ?? '';
  const [before = [], after = []] = (['beforeUpgrade', 'afterUpgrade'] as const).map((point) =>
    drafts.length > 0 ? hooksAt(point, spec, version, version) : [],
  );
  const rows = new PlanRows();
  const phases = numbered([...before, ...withComparisons(drafts, spec), ...after]).map((draft) =>
    rows.phaseFor(draft),
  );
  return {
    cluster: state.cluster,
    purpose: spec.maintenance.kind,
    from: version,
    to: version,
    ...rows.shared,
    phases,
    mindsBudgets: orNone(state.preflight?.budgets).length > 0 || undefined,
  };
}
