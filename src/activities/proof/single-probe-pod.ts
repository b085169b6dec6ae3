import { expected } from '../../domain/errors.ts';
import type { Pod, NodeRef } from '../../domain/facts/cluster.ts';
import { deadlineOf, type Spec } from '../../domain/spec.ts';
import type { Attempt } from '../execution/attempt.ts';

/**
 * Runs the work beside one probe pod on a node that serves. It leaves that node's other probe pods alone, as they may
 * be another visit's. Undefined where the node has no room for it, or does not start it in time.
 */
export async function withSingleProbePod<Result>(
  attempt: Attempt,
  spec: Spec,
  node: NodeRef,
  work: (containerId: string) => Promise<Result>,
): Promise<Result | undefined> {
  const { probePods, pods } = attempt.drivers.cluster;
  const image = await attempt.drivers.host(node).runtime.sandboxImage();
  const endsAt = performance.now() + deadlineOf(spec, 'examine');
  let probePod: Pod | undefined;
  try {
    do {
      probePod ??= await probePods.start({ node: node.name, qosClass: 'BestEffort', image });
      await attempt.pause(spec.pollIntervalMs);
      const uid: string = probePod.uid;
      probePod = (await pods.onNode(node.name)).find((pod) => pod.uid === uid);
      if (probePod?.finished) return undefined;
      if (probePod?.ready) return await work(probePod.containerIds[0] ?? '');
    } while (performance.now() < endsAt);
    return undefined;
  } finally {
    // One that stays ends by itself within the hour.
    if (probePod) await probePods.stop(probePod).catch(expected);
  }
}
