import type { Pod, NodeRef } from '../domain/cluster.ts';
import { expected } from '../domain/errors.ts';
import { deadlineOf, type Spec } from '../domain/spec.ts';
import type { Attempt } from './attempt.ts';

/**
 * Runs the work beside one canary on a node that serves. It leaves that node's other canaries alone, as they may
 * be another visit's. Undefined where the node has no room for it, or does not start it in time.
 */
export async function withLoneCanary<Result>(
  attempt: Attempt,
  spec: Spec,
  node: NodeRef,
  work: (containerId: string) => Promise<Result>,
): Promise<Result | undefined> {
  const { canaries, pods } = attempt.world.cluster;
  const image = await attempt.world.host(node).runtime.sandboxImage();
  const endsAt = performance.now() + deadlineOf(spec, 'examine');
  let canary: Pod | undefined;
  try {
    do {
      canary ??= await canaries.start({ node: node.name, qosClass: 'BestEffort', image });
      await attempt.pause(spec.pollIntervalMs);
      const uid: string = canary.uid;
      canary = (await pods.onNode(node.name)).find((pod) => pod.uid === uid);
      if (canary?.finished) return undefined;
      if (canary?.ready) return await work(canary.containerIds[0] ?? '');
    } while (performance.now() < endsAt);
    return undefined;
  } finally {
    // One that stays ends by itself within the hour.
    if (canary) await canaries.stop(canary).catch(expected);
  }
}
