import type { FileSet } from '../domain/host.ts';
import { runtimeObjection } from '../domain/proof.ts';
import type { Assignment } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import { finish, jobFor, withLog } from './jobs.ts';

export async function stopKubelet(attempt: Attempt, assignment: Assignment): Promise<void> {
  const { kubelet } = attempt.world.host(assignment.node);
  await finish(attempt, 'stopping the kubelet', jobFor(assignment, 'stop-kubelet', 'stopKubelet'), (job) =>
    kubelet.stop(job, assignment.spec.deadlinesMs.guard),
  );
}

/** Restarts the runtime where it needs that, and in any case waits for a real CRI answer. */
export async function startRuntime(
  attempt: Attempt,
  assignment: Assignment,
  files: FileSet,
  jobName: 'mend-runtime' | 'start-runtime',
): Promise<void> {
  const { runtime, kubelet } = attempt.world.host(assignment.node);
  await withLog(
    () => runtime.recentLog(),
    async () => {
      await finish(attempt, 'starting the runtime', jobFor(assignment, jobName, 'runtime'), (job) =>
        runtime.refresh(job, files),
      );
      await attempt.until('node-failed', async () => {
        await kubelet.reassureGuard();
        return runtimeObjection(await runtime.inspect(), files === 'snapshot');
      });
    },
  );
}

export async function startKubelet(attempt: Attempt, assignment: Assignment, files: FileSet): Promise<void> {
  const { kubelet } = attempt.world.host(assignment.node);
  await finish(
    attempt,
    'installing and starting the kubelet',
    jobFor(assignment, 'start-kubelet', 'startKubelet'),
    (job) => kubelet.start(job, files),
  );
}
