import type { Job, JobState } from '../../domain/drivers/job.ts';
import type { EtcdLayout } from '../../domain/plan/step-type.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';
import { finish } from '../execution/jobs.ts';
import { Quorum } from './quorum.ts';

export interface Disruption {
  what: string;
  job: Job;
  ask: (job: Job) => Promise<JobState>;
  /** The etcd layouts in which the job cannot affect an etcd member. */
  spares?: (EtcdLayout | undefined)[];
  /** Whether the service that the job stops is already down. A recovery then skips the quorum check. */
  isDown?: () => Promise<boolean>;
}

/**
 * Runs a job that stops or restarts something on a host. The slot may have been taken long ago, so etcd's quorum is
 * checked again just before the job starts. If the job has already begun, this attaches to it without the check.
 */
export async function disrupt(
  attempt: Attempt,
  assignment: Assignment,
  { what, job, ask, spares = [], isDown }: Disruption,
): Promise<void> {
  const quorum = new Quorum(attempt, assignment);
  const { workspace } = attempt.drivers.host(assignment.node);
  if (quorum.mayDependOnHost && !spares.includes(assignment.nodePlan.etcdLayout)) {
    await attempt.until('blocked', async () => {
      if ((await workspace.hasBegun(job)) || (assignment.isRecovering && (await isDown?.())))
        return undefined;
      return quorum.disruptionProblem();
    });
    attempt.restartClock();
    await attempt.confirmCurrent();
  }
  await finish(attempt, what, job, ask);
}
