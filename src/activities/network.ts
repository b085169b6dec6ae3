import { isOut } from '../domain/allowance.ts';
import type { Cluster } from '../domain/cluster.ts';
import { podTarget, type NetworkTarget } from '../domain/network.ts';

const NODES_TO_CHOOSE_FROM = 20;
const MOST_PEER_NODES = 3;
const MOST_PODS_OF_A_PEER = 4;

/** What a pod on this node might reach: pods on a few other nodes, a Service, and cluster DNS. */
export async function likelyTargets(cluster: Cluster, node: string): Promise<NetworkTarget[]> {
  const [nodes, service] = await Promise.all([
    cluster.nodes.someUncordoned(NODES_TO_CHOOSE_FROM),
    cluster.apiService(),
  ]);
  const peers = nodes.filter((other) => other.name !== node && !isOut(other)).slice(0, MOST_PEER_NODES);
  const pods = await Promise.all(peers.map(({ name }) => podTargetsOn(cluster, name)));
  return [
    ...pods.flatMap((targets) => targets.slice(0, MOST_PODS_OF_A_PEER)),
    ...(service ? [{ kind: 'service', ...service } as const] : []),
    { kind: 'dns' },
  ];
}

/** The same targets at their present addresses. Pods that have left, or whose node is out, can prove nothing. */
export async function presentTargets(cluster: Cluster, targets: NetworkTarget[]): Promise<NetworkTarget[]> {
  const pods = targets.filter((target) => target.kind === 'pod');
  const peers = [...new Set(pods.map(({ node }) => node))];
  const present = await Promise.all(
    peers.map(async (name) => ((await isServing(cluster, name)) ? podTargetsOn(cluster, name) : [])),
  );
  // The drain may have evicted the only DNS pods, which can come back only after the uncordon.
  const dnsIsDown = targets.some(({ kind }) => kind === 'dns') && (await cluster.pods.dnsIsDown());
  return [
    ...present.flat().filter((now) => now.kind === 'pod' && pods.some(({ owner }) => owner === now.owner)),
    ...targets.filter(({ kind }) => kind === 'service' || (kind === 'dns' && !dnsIsDown)),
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

/** A DaemonSet's come first, as they stay where they are. */
async function podTargetsOn(cluster: Cluster, node: string): Promise<NetworkTarget[]> {
  const pods = await cluster.pods.onNode(node);
  const daemons = pods.filter(({ controller }) => controller?.kind === 'DaemonSet');
  return [...new Set([...daemons, ...pods])].flatMap((pod) => podTarget(pod) ?? []);
}
