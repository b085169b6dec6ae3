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
  /** The layouts of etcd in which the job cannot touch a member. */
  spares?: (EtcdLayout | undefined)[];
  /** Whether what the job stops is not working anyway. A recovery then has nothing to wait for. */
  isDown?: () => Promise<boolean>;
}

/**
 * Runs a job that stops or restarts something on a host. Any time may have passed since the gate, so etcd is asked
 * just before the job starts. A job that has begun is attached to at once.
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
