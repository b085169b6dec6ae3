/** What a rollout knows of each kind of cluster phase. workflows/rollout/cluster-steps.ts says how each is run. */
import { hasVisits, type ClusterPhase, type Plan, type VisitPhase } from '../plan/plan.ts';
import type { UpgradeTask } from '../visit/visit.ts';
import type { Rollout } from './rollout.ts';

interface ClusterStepType<Step> {
  isDone(step: Step, rollout: Rollout): boolean;
  /** What the printed plan says this phase waits for. */
  waitsFor?: string;
}

const CLUSTER_STEP_TYPES: {
  [Kind in ClusterPhase['kind']]: ClusterStepType<Extract<ClusterPhase, { kind: Kind }>>;
} = {
  'await-resume': { isDone: ({ leg }, rollout) => (rollout.leg ?? 0) >= leg, waitsFor: 'belay resume' },
  'compare-cluster': { isDone: ({ number }, { comparing }) => (comparing?.looks ?? 0) > number },
  'add-new-nodes': { isDone: (_, { hasAllNodes }) => hasAllNodes === true },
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

/** What the cluster phase just before this phase waits for, if there is one. */
export function waitBefore(phase: VisitPhase, { phases }: Plan): string | undefined {
  const before = phases[phases.indexOf(phase) - 1];
  return before && !hasVisits(before) ? clusterStepTypeOf(before).waitsFor : undefined;
}

export interface ClusterStepContext {
  task: UpgradeTask;
  plan: Plan;
  rollout: Rollout;
}
