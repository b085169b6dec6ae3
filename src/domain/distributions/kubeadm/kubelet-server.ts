/** Finds which API servers a control-plane node's kubelet connects to. */
import { unlessFailed } from '../../errors.ts';
import { clusterConfigurationOf, type ClusterState, type InspectedNode } from '../../facts/cluster-state.ts';
import { valueAt, valueOf } from '../../facts/flags-and-config.ts';
import { minorOf } from '../../version.ts';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];
const DEFAULT_PORT = '6443';

/** Whether the node's kubelet may connect to another node's API server after this version of kubeadm has run. */
export function asksOthers(node: InspectedNode, version: string, state: ClusterState): boolean {
  const server = node.host?.kubeletServer;
  if (server === undefined) return false;
  const cluster = clusterConfigurationOf(state) ?? {};
  const { controlPlaneEndpoint } = cluster;
  const shared =
    typeof controlPlaneEndpoint === 'string' && controlPlaneEndpoint !== ''
      ? controlPlaneEndpoint
      : undefined;
  const gate = valueAt(cluster, 'featureGates', 'ControlPlaneKubeletLocalMode');

  // With this feature gate on, kubeadm points the kubelet at the local API server; with it off, at the shared one.
  if (gate === false && shared) return true;
  const isLocalMode = gate === true || minorOf(version) >= 33;
  const { port, hosts } = ownServerOf(node);
  const isMoved =
    isLocalMode &&
    shared !== undefined &&
    [shared, `${shared}:${port}`].some((each) => server === `https://${each}`);
  return !isMoved && !hosts.some((host) => server.replace(/\/$/, '') === `https://${host}:${port}`);
}

function ownServerOf({ name, host }: InspectedNode): { hosts: string[]; port: string } {
  const flags = unlessFailed(host?.conditions)?.manifests['kube-apiserver']?.flags ?? [];
  const address = valueOf(flags, 'advertise-address') ?? name;
  return {
    hosts: [...LOOPBACK, name, address.includes(':') ? `[${address}]` : address],
    port: valueOf(flags, 'secure-port') ?? DEFAULT_PORT,
  };
}
