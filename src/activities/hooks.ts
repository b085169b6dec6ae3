import { BelayError } from '../domain/errors.ts';
import { tellingLines } from '../domain/evidence.ts';
import { secretsOf, titleOf, type Hook, type HookPoint } from '../domain/outside.ts';
import type { Assignment, NodeTask } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import { finish, jobFor } from './jobs.ts';
import { ourLease } from './lease.ts';
import type { Job, JobState } from '../domain/drivers/job.ts';

export interface HookCall {
  point: HookPoint;
  /** Its place among those of that point. */
  place: number;
  hook: Hook;
  /** After the uncordon: `upgraded`, `rolled-back` or `unchanged`. */
  result?: string;
}

export function variablesFor({ upgradeId, node, profile }: NodeTask): Record<string, string> {
  return {
    BELAY_UPGRADE: upgradeId,
    BELAY_NODE: node.name,
    BELAY_ADDRESS: node.address,
    BELAY_ROLE: profile.role,
    BELAY_FROM: profile.kubeletFrom,
    BELAY_TO: profile.kubeletTo,
  };
}

export async function runHook(attempt: Attempt, assignment: Assignment, call: HookCall): Promise<void> {
  const { point, place, hook, result } = call;
  const { cluster, outside } = attempt.world;
  await ourLease(cluster, assignment.upgradeId);

  const variables = {
    ...variablesFor(assignment),
    BELAY_HOOK: point,
    ...(result && { BELAY_RESULT: result }),
  };
  let last: JobState | undefined;
  const ask = async (job: Job): Promise<JobState> =>
    (last = await (hook.on === 'node'
      ? attempt.world.host(assignment.node).machine.runHook(job, hook.script, variables)
      : outside.run({ ...hook, variables, timeoutMs: job.timeoutMs, secrets: secretsOf(assignment.spec) })));
  const what = `the ${point} hook "${titleOf(hook)}" on the ${hook.on}`;
  try {
    await finish(attempt, what, jobFor(assignment, `hook-${point}-${place}`, 'hook'), ask);
  } catch (error) {
    if (!(error instanceof BelayError) || error.kind !== 'node-failed') throw error;
    // Only one that has looked at the upgraded node can speak against it.
    throw new BelayError(point === 'afterUpgrade' ? 'node-failed' : 'blocked', error.message, {
      id: 'hook-failed',
      seen: tellingLines(last?.output ?? []),
      remedy: `all that it printed: belay logs ${assignment.node.name}`,
    });
  }
}
