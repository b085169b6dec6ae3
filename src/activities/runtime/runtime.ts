import { signsOfProgress } from '../../domain/diagnosis/evidence.ts';
import type { FileSet } from '../../domain/drivers/file-set.ts';
import type { Swap } from '../../domain/drivers/host.ts';
import type { JobState } from '../../domain/drivers/job.ts';
import { plannedRuntimeOf } from '../../domain/plan/node-plan.ts';
import { runtimeProblem } from '../../domain/proof/proof.ts';
import { restartStrands } from '../../domain/runtime/runtime.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import { disrupt, type Disruption } from '../etcd/disruption.ts';
import type { Attempt } from '../execution/attempt.ts';
import { diagnosed, FailFast } from '../execution/fail-fast.ts';
import { finish, jobFor } from '../execution/jobs.ts';

/** Restarts a drained node's runtime on these files, unless the running process already uses them. */
export async function swapRuntime(attempt: Attempt, assignment: Assignment, files: FileSet): Promise<void> {
  if (files === 'snapshot') return swap(attempt, assignment, { files, recreatePods: false });

  const { runtime } = attempt.drivers.host(assignment.node);
  const change = plannedRuntimeOf(assignment.nodePlan);
  const { name, version, versionOnDisk, stale } = await runtime.inspect();
  if (!change && !stale && version !== undefined) return;
  const recreatePods =
    change?.recreatesPods === true ||
    restartStrands(name, await runtime.examine(), change?.to ?? versionOnDisk);
  await swap(attempt, assignment, { files: change ? 'target' : 'current', recreatePods });
}

/** Restarts the runtime on its current files. Returns false, with no change, if that would break running containers. */
export async function restartRuntime(
  attempt: Attempt,
  assignment: Assignment,
  recreatePods: boolean,
): Promise<boolean> {
  const { runtime } = attempt.drivers.host(assignment.node);
  if (!recreatePods) {
    const [{ name, versionOnDisk }, setup] = await Promise.all([runtime.inspect(), runtime.examine()]);
    if (restartStrands(name, setup, versionOnDisk)) return false;
  }
  await swap(attempt, assignment, { files: 'current', recreatePods });
  return true;
}

/** Waits for a CRI answer. Progress in the log extends the deadline, and a known failure ends the wait early. */
export async function awaitRuntime(attempt: Attempt, { node, spec }: Assignment): Promise<void> {
  const { runtime, kubelet } = attempt.drivers.host(node);
  const failFast = new FailFast(spec);
  const work = new Set<string>();

  await attempt.until('node-failed', async () => {
    await kubelet.reassureGuard();
    const problem = runtimeProblem(await runtime.inspect(), true);
    if (!problem) return undefined;

    const log = await runtime.recentLog();
    const workBefore = work.size;
    for (const sign of signsOfProgress(log)) work.add(sign);
    if (workBefore > 0 && work.size > workBefore) attempt.restartClock();
    return failFast.watch(diagnosed(problem, log));
  });
}

async function swap(attempt: Attempt, assignment: Assignment, how: Omit<Swap, 'guardMs'>): Promise<void> {
  const { upgradeId, node, nodePlan, spec } = assignment;
  const { runtime } = attempt.drivers.host(node);
  const what = `${how.recreatePods ? 'removing every pod and ' : ''}restarting the runtime`;
  const job = jobFor(assignment, 'swap-runtime', 'swapRuntime');
  const ask = (): Promise<JobState> => runtime.swap(job, { ...how, guardMs: spec.deadlinesMs.guard });
  const isDown = async (): Promise<boolean> => (await runtime.inspect()).version === undefined;

  const goesBack = how.files === 'snapshot';
  if (goesBack && !(await runtime.isSwapped(upgradeId)) && !(await isDown()))
    return finish(attempt, what, job, ask);
  // A host etcd's systemd unit may also run etcd in a container.
  const stopsContainers =
    how.recreatePods || nodePlan.restartStopsPods || (goesBack && plannedRuntimeOf(nodePlan)?.recreatesPods);
  const reach: Pick<Disruption, 'spares' | 'isDown'> = stopsContainers
    ? { spares: ['external'] }
    : { spares: ['external', 'host-service'], isDown };
  await disrupt(attempt, assignment, { what, job, ask, ...reach });
}
