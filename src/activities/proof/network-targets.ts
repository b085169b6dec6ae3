import { isLive } from '../../domain/drain/drain.ts';
import type { Cluster } from '../../domain/drivers/cluster.ts';
import type { Machine } from '../../domain/drivers/host.ts';
import type { ClusterNode, Pod } from '../../domain/facts/cluster.ts';
import { missedOf, podTarget, type NetworkTarget } from '../../domain/proof/network.ts';
import { isOut } from '../../domain/rollout/max-unavailable.ts';

const NODES_TO_CHOOSE_FROM = 20;
const MAX_PEER_NODES = 3;
const MAX_PODS_OF_A_PEER = 4;

/** A few other nodes in service. Worker nodes come first: a control-plane node may have no pod on the pod network. */
export async function servingPeers({ nodes }: Cluster, node: string): Promise<ClusterNode[]> {
  const peers = (await nodes.someUncordoned(NODES_TO_CHOOSE_FROM)).filter(
    (other) => other.name !== node && !isOut(other),
  );
  return [...new Set([...peers.filter(({ role }) => role === 'worker'), ...peers])];
}

/** What a pod on this node might reach: pods on a few other nodes, a Service, and cluster DNS. */
export async function likelyTargets(cluster: Cluster, node: string): Promise<NetworkTarget[]> {
  const [peers, service] = await Promise.all([servingPeers(cluster, node), cluster.apiService()]);
  let pods: NetworkTarget[] = [];
  while (pods.length === 0 && peers.length > 0) {
    const ofPeers = peers.splice(0, MAX_PEER_NODES).map(({ name }) => podTargetsOn(cluster, name));
    pods = (await Promise.all(ofPeers)).flatMap((targets) => targets.slice(0, MAX_PODS_OF_A_PEER));
  }
  return [...pods, ...(service ? [{ kind: 'service', ...service } as const] : []), { kind: 'dns' }];
}

/** Retries missed targets once. The result sets what the proof expects, so one lost packet must not lower it. */
export async function reachTwice(
  machine: Machine,
  containerId: string,
  targets: NetworkTarget[],
): Promise<NetworkTarget[]> {
  const reached = await machine.reach(containerId, targets);
  const missed = missedOf(targets, reached);
  return missed.length > 0 ? [...reached, ...(await machine.reach(containerId, missed))] : reached;
}

/** True if there is at least one pod and none is ready. */
export function isDown(pods: Pod[]): boolean {
  return pods.length > 0 && !pods.some((pod) => pod.ready && isLive(pod));
}

/** The same targets at their current addresses, without pods that are gone or whose node is out of service. */
export async function presentTargets(cluster: Cluster, targets: NetworkTarget[]): Promise<NetworkTarget[]> {
  const pods = targets.filter((target) => target.kind === 'pod');
  const peers = [...new Set(pods.map(({ node }) => node))];
  const present = await Promise.all(
    peers.map(async (name) => ((await isServing(cluster, name)) ? podTargetsOn(cluster, name) : [])),
  );
  return [
    ...present.flat().filter((now) => now.kind === 'pod' && pods.some(({ owner }) => owner === now.owner)),
    ...targets.filter(({ kind }) => kind !== 'pod'),
  ];
}

async function isServing({ nodes }: Cluster, name: string): Promise<boolean> {
  try {
    return !isOut(await nodes.get(name));
  } catch (error) {
    if (await nodes.exists(name)) throw error;
    return false;
  }
}

/** DaemonSet pods come first, since drains do not move them. */
async function podTargetsOn(cluster: Cluster, node: string): Promise<NetworkTarget[]> {
  const pods = await cluster.pods.onNode(node);
  const daemons = pods.filter(({ controller }) => controller?.kind === 'DaemonSet');
  return [...new Set([...daemons, ...pods])].flatMap((pod) => podTarget(pod) ?? []);
}
