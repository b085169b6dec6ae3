/** A kubelet must not be newer than any API server that it asks. Behind a load balancer, that is every one. */
import { BelayError } from '../../errors.ts';
import { componentVersions, type ClusterState, type InspectedNode } from '../../facts/cluster-state.ts';
import { valueAt, valueOf, type Config } from '../../facts/flags-and-config.ts';
import type { Profile } from '../../plan/plan.ts';
import { bearsOurCordon } from '../../rollout/max-unavailable.ts';
import { minorOf } from '../../version.ts';

interface NodeAndProfile {
  node: InspectedNode;
  profile: Profile;
}

/** Of the second visits. */
export const KUBELETS_PHASE = 'control-plane-kubelets';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];
const DEFAULT_PORT = '6443';

/** Splits each visit whose new kubelet could ask an old API server: kubeadm now, and the kubelet after the last. */
export function withServersFirst(
  visits: NodeAndProfile[],
  state: ClusterState,
): [first: NodeAndProfile[], later: NodeAndProfile[]] {
  const waits = visits.filter(({ node, profile: { kubeadm, kubeletTo } }, index) => {
    const isOld = (version: string): boolean => minorOf(version) < minorOf(kubeletTo);
    const leavesOldServer = visits
      .slice(index + 1)
      .some((later) => componentVersions(later.node).some(isOld));
    // A half-done node may have no old kubelet to be proved on.
    return kubeadm && leavesOldServer && !bearsOurCordon(node) && asksOthers(node, kubeletTo, state);
  });
  return [
    visits.map((visit) =>
      waits.includes(visit) ? { ...visit, profile: kubeadmAlone(visit.profile) } : visit,
    ),
    waits.map(({ node, profile }) => ({
      node,
      profile: { ...profile, kubeadm: 'node', controlPlaneFrom: undefined },
    })),
  ];
}

/** The runtime stays as it is too, even one that the new image brings. */
function kubeadmAlone(profile: Profile): Profile {
  const image = profile.image && { ...profile.image, runtime: undefined };
  return { ...profile, leavesKubelet: true, runtime: undefined, image, reboots: false };
}

/** Whether its kubelet may reach another node's API server, once the kubeadm of that version has run. */
function asksOthers(node: InspectedNode, version: string, { preflight }: ClusterState): boolean {
  const server = node.host?.kubeletServer;
  if (server === undefined) return false;
  const cluster: Config =
    (preflight?.kubeadmConfigs instanceof BelayError ? {} : preflight?.kubeadmConfigs?.cluster) ?? {};
  const { controlPlaneEndpoint } = cluster;
  const shared =
    typeof controlPlaneEndpoint === 'string' && controlPlaneEndpoint !== ''
      ? controlPlaneEndpoint
      : undefined;
  const gate = valueAt(cluster, 'featureGates', 'ControlPlaneKubeletLocalMode');

  // By this gate kubeadm moves a kubelet from the shared endpoint to its own API server, or back.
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
  const conditions = host?.conditions instanceof BelayError ? undefined : host?.conditions;
  const flags = conditions?.manifests['kube-apiserver']?.flags ?? [];
  const address = valueOf(flags, 'advertise-address') ?? name;
  return {
    hosts: [...LOOPBACK, name, address.includes(':') ? `[${address}]` : address],
    port: valueOf(flags, 'secure-port') ?? DEFAULT_PORT,
  };
}
