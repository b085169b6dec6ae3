import pLimit from 'p-limit';
import type { Cluster, Pod } from '../domain/cluster.ts';
import {
  budgetObjection,
  drainVerdict,
  terminatingObjection,
  unmanagedObjection,
  type DrainVerdict,
} from '../domain/drain.ts';
import { BelayError, isOutage } from '../domain/errors.ts';
import type { Objection } from '../domain/evidence.ts';
import type { Assignment } from '../domain/visit.ts';
import { listSome } from '../domain/words.ts';
import type { Attempt } from './attempt.ts';

const EVICTIONS_AT_ONCE = 10;
const LOOKS_TO_BE_SURE = 3;
/** A refused eviction is asked for again after this many polls. */
const POLLS_BETWEEN_EVICTIONS = 4;

/** Evicts all but the node's residents, and waits until those pods and their volumes have left. */
export async function drain(attempt: Attempt, { node, spec }: Assignment): Promise<void> {
  const { cluster } = attempt.world;
  // Only pods seen at the start: one that tolerates the cordon would come back forever.
  const pods = await cluster.pods.onNode(node.name);
  const judged = await Promise.all(pods.map(async (pod) => ({ pod, verdict: await judge(cluster, pod) })));

  const unmanaged = judged.filter(({ verdict }) => verdict === 'unmanaged').map(({ pod }) => pod);
  if (unmanaged.length > 0 && !spec.drain.deleteUnmanagedPods) {
    const { message, remedy } = unmanagedObjection(unmanaged);
    throw new BelayError('blocked', message, { remedy });
  }

  const doomed = new Set(judged.filter(({ verdict }) => verdict !== 'stays').map(({ pod }) => pod.uid));
  let refusal: Objection | undefined;
  let polls = 0;
  await attempt.until('blocked', async () => {
    const present = await cluster.pods.onNode(node.name);
    const leaving = present.filter(({ uid }) => doomed.has(uid));
    if (leaving.length === 0)
      return volumesObjection(await cluster.nodes.lingeringVolumes(node.name, present));

    const unevicted = leaving.filter(({ terminating }) => !terminating);
    if (unevicted.length === 0) return terminatingObjection(leaving);
    if (polls++ % POLLS_BETWEEN_EVICTIONS === 0) refusal = await evictAll(cluster, unevicted);
    return refusal ?? terminatingObjection(leaving);
  });
}

/** For a node that may be broken. False where its kubelet or its runtime is down, so that no eviction would end. */
export async function drainIfAble(attempt: Attempt, assignment: Assignment): Promise<boolean> {
  const host = attempt.world.host(assignment.node);
  for (let look = 1; look <= LOOKS_TO_BE_SURE; look++) {
    const [kubelet, runtime] = await Promise.all([host.kubelet.inspect(), host.runtime.inspect()]);
    if (kubelet?.healthy && runtime.version !== undefined) {
      await drain(attempt, assignment);
      return true;
    }
    await attempt.pause(POLLS_BETWEEN_EVICTIONS * assignment.spec.pollIntervalMs);
  }
  return false;
}

/** Whether the API is down along with this node's API server. Then nothing can be cordoned, nor scheduled. */
export async function hasApiDown({ world }: Attempt, { node }: Assignment): Promise<boolean> {
  const components = await world.host(node).controlPlane.components();
  if (components.some(({ name, healthy }) => name === 'kube-apiserver' && healthy)) return false;
  return world.cluster.nodes.get(node.name).then(() => false, isOutage);
}

async function judge(cluster: Cluster, pod: Pod): Promise<DrainVerdict> {
  const { controller, namespace } = pod;
  const orphaned =
    controller?.kind === 'DaemonSet' && !(await cluster.pods.daemonSetExists(namespace, controller.name));
  return drainVerdict(pod, orphaned);
}

/** Returns why the first pod that has to wait does. */
async function evictAll(cluster: Cluster, pods: Pod[]): Promise<Objection | undefined> {
  const evictions = await pLimit(EVICTIONS_AT_ONCE).map(pods, async (pod) => ({
    pod,
    ...(await cluster.pods.evict(pod)),
  }));
  const held = evictions.filter((eviction) => eviction.outcome !== 'accepted');
  const worst = held.find(({ outcome }) => outcome === 'refused') ?? held[0];
  if (!worst) return undefined;

  const objection = budgetObjection(worst.pod, await cluster.pods.budgetsOf(worst.pod), worst.reason);
  if (worst.outcome === 'refused') throw new BelayError('blocked', objection.message, objection);
  return objection;
}

function volumesObjection(volumes: string[]): Objection | undefined {
  if (volumes.length === 0) return undefined;
  return {
    message: `volumes of evicted pods are still attached: ${listSome(volumes)}`,
    remedy: 'see what their storage driver says: kubectl describe volumeattachments',
  };
}
