import { workflowInfo } from '@temporalio/workflow';
import type { PlanRequest, Verdict } from '../../domain/fleet/workflow.ts';
import { withDeadline } from '../../domain/spec.ts';
import { activitiesFor, errorRecordOf } from '../activities.ts';

/** As long as the command line gives a plan. */
const PLAN_DEADLINE_MS = 60 * 60_000;

/** Runs on the cluster's task queue, so only that cluster's Temporal worker uses its credentials. */
export async function clusterPlan({ spec, ...request }: PlanRequest): Promise<Verdict> {
  const task = { upgradeId: workflowInfo().workflowId, spec: withDeadline(spec, 'stage', PLAN_DEADLINE_MS) };
  try {
    return await activitiesFor(task.spec, 'stage', 'Plan the cluster again').planTurn(task, request);
  } catch (error) {
    const { message, seen = [], remedy } = errorRecordOf(error);
    return { kind: 'blocked', reasons: [[message, ...seen.slice(0, 1), remedy].filter(Boolean).join('; ')] };
  }
}
