import type { NodeRef } from '../../domain/facts/cluster.ts';
import type { Spec } from '../../domain/spec.ts';
import type { Attempt } from '../execution/attempt.ts';
import { withSingleProbePod } from '../proof/single-probe-pod.ts';

/** More than one, since a node may have no room for a pod. */
const MAX_NODES = 3;

/** The nodes on which a new pod shows that the pod network works. */
export async function probeNodes({ drivers }: Attempt): Promise<NodeRef[]> {
  const nodes = await drivers.cluster.nodes.list();
  return nodes
    .filter(({ ready, unschedulable, os }) => ready && !unschedulable && os === 'linux')
    .slice(-MAX_NODES);
}

export async function startsPod(attempt: Attempt, spec: Spec, node: NodeRef): Promise<boolean> {
  return (await withSingleProbePod(attempt, spec, node, () => Promise.resolve(true))) ?? false;
}
