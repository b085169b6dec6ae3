import { extended, MAX_NEW_NODE_ROUNDS } from '../../../domain/operations/upgrade/new-nodes.ts';
import { migrateNewNodes } from '../../../domain/plan/format-1.ts';
import type { Plan } from '../../../domain/plan/plan.ts';
import type { ClusterStepContext } from '../../../domain/rollout/cluster-steps.ts';
import { recordRemains } from '../../../domain/rollout/rollout.ts';
import { activitiesFor, errorRecordOf } from '../../activities.ts';

/** Returns the plan extended by the worker nodes that have joined, or undefined if none needs an upgrade. */
export async function addNewNodes(
  { task, plan, rollout }: ClusterStepContext,
  sinceMs: number,
): Promise<Plan | undefined> {
  const { welcomes = 0 } = rollout;
  const isWanted = task.spec.newNodes !== 'leave';
  const tooMany = welcomes < MAX_NEW_NODE_ROUNDS ? null : 'nodes keep joining on the old version';
  const activities = activitiesFor(task.spec, 'stage', 'Look for nodes that have joined');
  const newNodes = await activities
    .findNewcomers(task, sinceMs, isWanted ? tooMany : 'it was not in the plan')
    .catch((error: unknown) => {
      recordRemains(rollout, `any node that has joined meanwhile: ${errorRecordOf(error).message}`);
      if (isWanted) (rollout.missed ??= []).push('any node');
    });
  for (const { name, reason } of newNodes?.left ?? []) {
    recordRemains(rollout, `${name}, which joined meanwhile and is not upgraded: ${reason}`);
    if (isWanted) (rollout.missed ??= []).push(name);
  }
  rollout.hasAllNodes = !newNodes || newNodes.phases.length === 0;
  if (!newNodes || rollout.hasAllNodes) return undefined;
  rollout.welcomes = welcomes + 1;
  return extended(plan, migrateNewNodes(newNodes), rollout.welcomes);
}
