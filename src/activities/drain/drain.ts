import {
  drainVerdict,
  terminatingProblem,
  unmanagedProblem,
  type DrainVerdict,
} from '../../domain/drain/drain.ts';
import { unacceptedLossProblem } from '../../domain/drain/empty-dirs.ts';
import { workloadProblem, type EvictedWorkloads } from '../../domain/drain/workloads.ts';
import type { Cluster } from '../../domain/drivers/cluster.ts';
import { BelayError, isOutage } from '../../domain/errors.ts';
import type { Pod } from '../../domain/facts/cluster.ts';
import { listSome } from '../../domain/format.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';
import { withUnacceptedLoss } from './empty-dirs.ts';
import { Evictor } from './evictor.ts';

const POLLS_BETWEEN_LOOKS_AT_JOBS = 9;

/** Evicts all but DaemonSet and static pods, and waits until the evicted pods and their volumes are gone. */
export async function drain(attempt: Attempt, assignment: Assignment, mayDefer = false): Promise<void> {
  await drainUnless(() => false, attempt, assignment, mayDefer);
}

/** Returns false if `isInVain` ended the wait while pods were still on the node. */
export async function drainUnless(
  isInVain: (leaving: Pod[]) => boolean,
  attempt: Attempt,
  assignment: Assignment,
  mayDefer = false,
): Promise<boolean> {
  const { node, spec } = assignment;
  const { cluster } = attempt.drivers;
  // Evict only the pods seen at the start: a pod that tolerates the cordon would come back forever.
  const toEvict = new Set((await podsToEvict(attempt, assignment)).map(({ uid }) => uid));
  const evictor = new Evictor(attempt, spec, mayDefer);
  let leaving: Pod[] = [];
  await attempt.until('blocked', async () => {
    const present = await cluster.pods.onNode(node.name);
    leaving = present.filter(({ uid }) => toEvict.has(uid));
    if (leaving.length === 0) return volumesProblem(await cluster.nodes.lingeringVolumes(node.name, present));
    if (isInVain(leaving)) return undefined;
    return (
      (await evictor.evict(leaving.filter(({ terminating }) => !terminating))) ?? terminatingProblem(leaving)
    );
  });
  return leaving.length === 0;
}

/** Throws before any pod is evicted if some pod must not be evicted. */
async function podsToEvict(attempt: Attempt, assignment: Assignment): Promise<Pod[]> {
  const { upgradeId, node, spec } = assignment;
  const { cluster } = attempt.drivers;
  let leaving: Pod[] = [];
  await attempt.until('blocked', async () => {
    const pods = await cluster.pods.onNode(node.name);
    const judged = await Promise.all(pods.map(async (pod) => ({ pod, verdict: await judge(cluster, pod) })));
    const unmanaged = judged.filter(({ verdict }) => verdict === 'unmanaged').map(({ pod }) => pod);
    if (unmanaged.length > 0 && !spec.drain.deleteUnmanagedPods) {
      const { message, remedy } = unmanagedProblem(unmanaged);
      throw new BelayError('blocked', message, { remedy });
    }

    leaving = judged.filter(({ verdict }) => verdict !== 'stays').map(({ pod }) => pod);
    const losing = await withUnacceptedLoss(attempt, assignment, leaving);
    if (losing.length === 0) return undefined;
    const problem = unacceptedLossProblem(losing, upgradeId);
    // Wait for Jobs: they end by themselves, and the plan cannot list a CronJob's next run as an accepted loss.
    if (losing.every(({ controller }) => controller?.kind === 'Job')) {
      await attempt.pause(POLLS_BETWEEN_LOOKS_AT_JOBS * spec.pollIntervalMs);
      return problem;
    }
    const { message, ...details } = problem;
    throw new BelayError('blocked', message, details);
  });
  // Time spent waiting for Jobs does not count against the eviction deadline.
  attempt.restartClock();
  return leaving;
}

/** Waits until the workloads that lost pods in the drain have ready replacements. */
export async function awaitWorkloads(
  attempt: Attempt,
  { spec }: Assignment,
  departure: EvictedWorkloads,
): Promise<void> {
  const { pods } = attempt.drivers.cluster;
  for (const workload of departure.workloads) {
    await attempt.until('blocked', async () => {
      const problem = workloadProblem(departure, workload, await pods.ofWorkload(workload));
      // Poll less often, since listing a large workload's pods is expensive.
      if (problem) await attempt.pause(spec.pollIntervalMs);
      return problem;
    });
  }
}

/** Whether this node's API server is down and the cluster's API with it. Nothing can be cordoned or scheduled then. */
export async function hasApiDown({ drivers }: Attempt, { node }: Assignment): Promise<boolean> {
  const components = await drivers.host(node).controlPlane.components();
  if (components.some(({ name, healthy }) => name === 'kube-apiserver' && healthy)) return false;
  return drivers.cluster.nodes.get(node.name).then(() => false, isOutage);
}

async function judge(cluster: Cluster, pod: Pod): Promise<DrainVerdict> {
  const { controller, namespace } = pod;
  // A custom resource of kind DaemonSet is not looked up, since RBAC may forbid that. Its pods are not evicted.
  const orphaned =
    controller?.kind === 'DaemonSet' &&
    !controller.apiVersion &&
    !(await cluster.pods.daemonSetExists(namespace, controller.name));
  return drainVerdict(pod, orphaned);
}

function volumesProblem(volumes: string[]): Problem | undefined {
  if (volumes.length === 0) return undefined;
  return {
    message: `volumes of evicted pods are still attached: ${listSome(volumes)}`,
    remedy: 'check their storage driver: kubectl describe volumeattachments',
  };
}
