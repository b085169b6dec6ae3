import { podName } from '../../domain/drain/drain.ts';
import type { Drivers } from '../../domain/drivers/index.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Pod, NodeRef } from '../../domain/facts/cluster.ts';
import { describePressure } from '../../domain/facts/pressure.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';

const POLLS_BETWEEN_LOOKS = 4;

interface Memory {
  kubelet?: string;
  wasReady: Map<string, Pod>;
}

/** Kept for each attempt, because the soak starts over after an outage, which may be the canary node's own reboot. */
const MEMORIES = new WeakMap<Attempt, Memory>();

/** Watches a canary node in service until the deadline. Time during an outage does not count. */
export async function soak(attempt: Attempt, { node, spec }: Assignment): Promise<void> {
  const memory = MEMORIES.get(attempt) ?? { wasReady: new Map<string, Pod>() };
  MEMORIES.set(attempt, memory);
  for (;;) {
    const isOver = attempt.status.leftMs === 0;
    const failure = await look(attempt.drivers, node, memory);
    if (failure) {
      const remedy = `belay rollback ${node.name} rolls it back; belay retry ${node.name} watches it again`;
      throw new BelayError('blocked', failure, { id: 'soak-failed', remedy });
    }
    if (isOver) return;
    attempt.note('watching for restarts and lost readiness');
    await attempt.pause(POLLS_BETWEEN_LOOKS * spec.pollIntervalMs);
  }
}

/** Asks the API server first, since it still answers when the node is down. */
async function look(drivers: Drivers, node: NodeRef, memory: Memory): Promise<string | undefined> {
  const { nodes, pods } = drivers.cluster;
  const [{ ready, notReadyReason, pressures }, present] = await Promise.all([
    nodes.get(node.name),
    pods.onNode(node.name),
  ]);
  if (!ready) return `the node is not ready: ${notReadyReason ?? 'no reason given'}`;
  if (pressures) return `the node is ${describePressure(pressures)}`;
  for (const pod of present) {
    if (pod.finished || pod.terminating || pod.controller?.kind === 'Job') continue;
    const failure = failureOf(pod, memory.wasReady.get(pod.uid));
    if (failure) return failure;
    if (pod.ready) memory.wasReady.set(pod.uid, pod);
  }
  const kubelet = await drivers.host(node).kubelet.inspect();
  memory.kubelet ??= kubelet?.instance;
  return kubelet && kubelet.instance === memory.kubelet ? undefined : 'its kubelet has stopped or restarted';
}

/** Checks only a pod that has been ready: a pod that never starts may be just as broken on other nodes. */
function failureOf(pod: Pod, before: Pod | undefined): string | undefined {
  if (!before) return undefined;
  if (!pod.ready) return `${podName(pod)} is no longer ready: ${pod.notReadyReason ?? 'no reason given'}`;
  return before.containerIds.every((id) => pod.containerIds.includes(id))
    ? undefined
    : `${podName(pod)} has restarted`;
}
