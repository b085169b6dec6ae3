import { relevantLines } from '../../domain/diagnosis/evidence.ts';
import type { Job, JobState } from '../../domain/drivers/job.ts';
import { BelayError } from '../../domain/errors.ts';
import { secretsOf, titleOf, type Hook, type HookPoint } from '../../domain/integrations/integrations.ts';
import { OPERATIONS } from '../../domain/operations/index.ts';
import type { Assignment, NodeTask } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';
import { finish, jobFor } from '../execution/jobs.ts';
import { ourLease } from '../rollout/lease.ts';

interface HookCall {
  point: HookPoint;
  /** The hook's index among the hooks of that `point`. */
  place: number;
  hook: Hook;
  /** After the uncordon: `upgraded`, `rolled-back` or `unchanged`. */
  result?: string;
}

export function variablesFor({ upgradeId, node, nodePlan }: NodeTask): Record<string, string> {
  return {
    BELAY_UPGRADE: upgradeId,
    BELAY_OPERATION: OPERATIONS[nodePlan.operation].goal,
    BELAY_NODE: node.name,
    BELAY_ADDRESS: node.address,
    BELAY_ROLE: nodePlan.role,
    BELAY_FROM: nodePlan.kubeletFrom,
    BELAY_TO: nodePlan.kubeletTo,
  };
}

export async function runHook(attempt: Attempt, assignment: Assignment, call: HookCall): Promise<void> {
  const { point, place, hook, result } = call;
  const { cluster, integrations } = attempt.drivers;
  await ourLease(cluster, assignment.upgradeId);

  const variables = {
    ...variablesFor(assignment),
    BELAY_HOOK: point,
    ...(result && { BELAY_RESULT: result }),
  };
  let last: JobState | undefined;
  const ask = async (job: Job): Promise<JobState> =>
    (last = await (hook.on === 'node'
      ? attempt.drivers.host(assignment.node).machine.runHook(job, hook.script, variables)
      : integrations.run({
          ...hook,
          variables,
          timeoutMs: job.timeoutMs,
          secrets: secretsOf(assignment.spec),
        })));
  const what = `the ${point} hook "${titleOf(hook)}" on the ${hook.on}`;
  try {
    await finish(attempt, what, jobFor(assignment, `hook-${point}-${place}`, 'hook'), ask);
  } catch (error) {
    if (!(error instanceof BelayError) || error.kind !== 'node-failed') throw error;
    // Only an `afterUpgrade` hook sees the upgraded node, so only its failure fails the node.
    throw new BelayError(point === 'afterUpgrade' ? 'node-failed' : 'blocked', error.message, {
      id: 'hook-failed',
      seen: relevantLines(last?.output ?? []),
      remedy: `for its full output: belay logs ${assignment.node.name}`,
    });
  }
}
