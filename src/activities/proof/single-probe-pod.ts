import { expected } from '../../domain/errors.ts';
import type { Pod, NodeRef } from '../../domain/facts/cluster.ts';
import { deadlineOf, type Spec } from '../../domain/spec.ts';
import type { Attempt } from '../execution/attempt.ts';

/**
 * Runs `work` with one probe pod on a node in service. Other probe pods on that node stay, since they may belong to
 * another visit. Returns undefined if the node has no room for the pod, or does not start it in time.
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
    // If the stop fails, the probe pod ends by itself within an hour.
    if (probePod) await probePods.stop(probePod).catch(expected);
  }
}
