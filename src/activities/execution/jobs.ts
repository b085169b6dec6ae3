import { relevantLines } from '../../domain/diagnosis/evidence.ts';
import type { Job, JobState } from '../../domain/drivers/job.ts';
import { BelayError } from '../../domain/errors.ts';
import { formatDuration } from '../../domain/format.ts';
import { deadlineOf, type Deadline } from '../../domain/spec.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import type { Attempt } from './attempt.ts';
import { diagnosed } from './fail-fast.ts';

/** The node ends an overdue job itself. This grace lets the node report that before the step gives up. */
const VERDICT_GRACE_MS = 20_000;

export function jobFor({ upgradeId, round, spec }: Assignment, step: string, deadline: Deadline): Job {
  return { upgradeId, round, step, timeoutMs: deadlineOf(spec, deadline) };
}

/** Starts the job, or attaches to it, and waits for it to succeed. */
export async function finish(
  attempt: Attempt,
  what: string,
  job: Job,
  ask: (job: Job) => Promise<JobState>,
): Promise<void> {
  attempt.note(what);
  await attempt.until(
    'undecided',
    async () => {
      const { state, output, log = output } = await ask(job);
      attempt.record({ what, state, log });
      if (state === 'succeeded') return undefined;
      const seen = relevantLines(output);
      if (state === 'running') {
        const remedy = 'the job was not interrupted: let it finish on the node, then retry';
        return { message: [what, ...output.slice(-1)].join(': '), seen, remedy };
      }
      const how = state === 'failed' ? 'failed' : `did not end within ${formatDuration(job.timeoutMs)}`;
      const { message, ...details } = diagnosed({ message: `${what} ${how}` }, output);
      throw new BelayError('node-failed', message, details);
    },
    VERDICT_GRACE_MS,
  );
}
