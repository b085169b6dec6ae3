/** What a rollout knows of each kind of cluster phase. workflows/rollout/cluster-steps.ts says how each is run. */
import { formatDuration } from '../format.ts';
import { hasVisits, type ClusterPhase, type Plan, type VisitPhase, type Visit } from '../plan/plan.ts';
import type { UpgradeTask } from '../visit/visit.ts';
import type { Rollout } from './rollout.ts';

interface ClusterStepType<Step> {
  isDone(step: Step, rollout: Rollout): boolean;
  /** What the printed plan says this phase waits for. */
  waitsFor?(step: Step): string;
  /** It changes nothing, so a pause does not stop it. */
  runsInPause?: true;
  /** It may disrupt the cluster, so it begins only in a maintenance window, and never in a pause. */
  disrupts?: true;
}

const CLUSTER_CHANGE: ClusterStepType<{ number: number }> = {
  isDone: ({ number }, { changes }) => (changes?.done ?? 0) > number,
  disrupts: true,
};

const CLUSTER_STEP_TYPES: {
  [Kind in ClusterPhase['kind']]: ClusterStepType<Extract<ClusterPhase, { kind: Kind }>>;
} = {
  'await-resume': { isDone: ({ leg }, rollout) => (rollout.leg ?? 0) >= leg, waitsFor: () => 'belay resume' },
  'soak-control-plane': {
    isDone: ({ leg }, { soak }) =>
      soak !== undefined && (soak.leg > leg || (soak.leg === leg && soak.isCommitted === true)),
    waitsFor: ({ lengthMs }) => `a soak of ${formatDuration(lengthMs)}, or belay commit`,
    runsInPause: true,
  },
  'compare-cluster': { isDone: ({ number }, { comparing }) => (comparing?.looks ?? 0) > number },
  'add-new-nodes': { isDone: (_, { hasAllNodes }) => hasAllNodes === true },
  'upgrade-addon': CLUSTER_CHANGE,
  'run-hooks': CLUSTER_CHANGE,
  'await-certificates': { ...CLUSTER_CHANGE, waitsFor: () => 'the answers of the external CA' },
  'create-ca': CLUSTER_CHANGE,
  'publish-ca': CLUSTER_CHANGE,
  'confirm-drop': { ...CLUSTER_CHANGE, waitsFor: () => 'belay resume' },
  'mark-trust': CLUSTER_CHANGE,
  'remove-rotation': CLUSTER_CHANGE,
};

export interface ClusterStep {
  phase: ClusterPhase;
  /** How many visits come before it. */
  visitsBefore: number;
}

export function clusterStepsOf({ phases }: Plan): ClusterStep[] {
  const steps: ClusterStep[] = [];
  let visitsBefore = 0;
  for (const phase of phases) {
    if (hasVisits(phase)) visitsBefore += phase.rows.length;
    else steps.push({ phase, visitsBefore });
  }
  return steps;
}

export function clusterStepTypeOf({ kind }: ClusterPhase): ClusterStepType<ClusterPhase> {
  return CLUSTER_STEP_TYPES[kind];
}

/** What the cluster phases just before this phase wait for, if any does. */
export function waitBefore(phase: VisitPhase, { phases }: Plan): string | undefined {
  const earlier = phases.slice(0, phases.indexOf(phase));
  return earlier
    .slice(earlier.findLastIndex(hasVisits) + 1)
    .flatMap((each) => (hasVisits(each) ? [] : (clusterStepTypeOf(each).waitsFor?.(each) ?? [])))[0];
}

export interface ClusterStepContext {
  task: UpgradeTask;
  plan: Plan;
  visits: Visit[];
  rollout: Rollout;
  publish: () => void;
  /** Runs the work, and cancels it if a command arrives. Undefined in that case. */
  untilCommand: <Result>(work: () => Promise<Result>) => Promise<Result | undefined>;
}
