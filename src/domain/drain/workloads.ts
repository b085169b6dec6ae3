/** Checks whether the workloads that a drain evicted are running again. */
import type { Pod, Workload } from '../facts/cluster.ts';
import { count } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import type { Problem } from '../proof/problem.ts';
import { describeUnready, drainVerdict, isLive } from './drain.ts';

/** What a node served just before its drain. */
export interface EvictedWorkloads {
  node: string;
  atMs: number;
  workloads: (Workload & { readyPods: number })[];
}

/** Skips Job pods, which are not replaced once the Job is done, and pods that were not ready before the drain. */
export function workloadsEvictedFrom(node: string, pods: Pod[], atMs: number): EvictedWorkloads {
  const serving = pods.flatMap((pod): Workload[] => {
    const { namespace, controller, ready, terminating } = pod;
    const counts = controller && controller.kind !== 'Job' && ready && !terminating;
    return counts && drainVerdict(pod) === 'evict' ? [{ namespace, ...controller }] : [];
  });
  const alike = groupedBy(serving, (workload) => JSON.stringify(workload));
  return {
    node,
    atMs,
    workloads: [...alike.values()].map((same) => ({ ...same[0], readyPods: same.length })),
  };
}

/**
 * A workload is back once as many new pods are ready as left this node. Waiting for all its replicas could
 * block this node for as long as other nodes' drains keep evicting them.
 */
export function workloadProblem(
  { node, atMs }: EvictedWorkloads,
  { namespace, kind, name, apiVersion, readyPods }: EvictedWorkloads['workloads'][number],
  { pods, wanted }: { pods: Pod[]; wanted?: number },
): Problem | undefined {
  const live = pods.filter(isLive);
  const ready = live.filter((pod) => pod.ready);
  const sinceMs = Math.floor(atMs / 1000) * 1000;
  const back = ready.filter((pod) => pod.node === node || (pod.createdAtMs ?? 0) >= sinceMs).length;
  if (back >= readyPods || ready.length >= (wanted ?? live.length)) return undefined;
  const resource = [kind.toLowerCase(), apiVersion?.split('/')[0]].filter(Boolean).join('.');
  return {
    id: 'workload-not-back',
    message: `${kind} ${namespace}/${name} had ${count(readyPods, 'pod')} ready on this node, and has ${back} ready again`,
    seen: live
      .filter((pod) => !pod.ready)
      .slice(0, 3)
      .map(describeUnready),
    remedy: `see why: kubectl -n ${namespace} describe ${resource} ${name}`,
  };
}
