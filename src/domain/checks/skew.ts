import { isDistributionRelease } from '../distributions/index.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { controlPlaneVersions, isTooFarBehind, stopsOf } from '../operations/upgrade/hops.ts';
import { isOlder, majorOf, minorOf, newest, oldest } from '../version.ts';
import { blocker } from './blocker.ts';

export function checkSkew(state: ClusterState): Finding[] {
  const { to } = state.spec;
  if (to === undefined) return [];
  const controlPlane = controlPlaneVersions(state);
  const [from = to, furthest = to] = [oldest(controlPlane), newest(controlPlane)];

  const latest = newest([...controlPlane, ...state.nodes.map((node) => node.kubeletVersion)]) ?? to;
  if (isOlder(to, latest)) {
    const message = `${to} is older than the ${latest} that the cluster runs, and Kubernetes cannot be downgraded`;
    return [blocker('downgrade', message, `choose ${latest} or later`)];
  }
  if (majorOf(to) !== majorOf(from)) {
    return [blocker('minor-skipped', `belay knows no upgrade path from ${from} to ${to}`, 'check --to')];
  }
  if (minorOf(furthest) > minorOf(from) + 1) {
    const message = `the control plane has both ${from} and ${furthest}, which kubeadm cannot bring together`;
    const remedy = 'reset the control-plane nodes that are behind, and join them again';
    return [blocker('control-plane-skew', message, remedy)];
  }
  // The distribution's own check rejects a target that is several minors away.
  if (isDistributionRelease(state.spec)) return [];
  const unknown = stopsOf(state).find(({ version }) => version === undefined)?.series;
  if (unknown === undefined) return checkNodesLeftAlone(state, to);
  const message = `a control plane moves one minor at a time, and belay has found no release of ${unknown}`;
  const remedy = `name one with --via ${unknown}.PATCH, or put one into the mirror`;
  return [blocker('minor-skipped', message, remedy)];
}

function checkNodesLeftAlone({ nodes }: ClusterState, to: string): Finding[] {
  return nodes
    .filter(
      ({ os, kubeletVersion }) =>
        os !== 'linux' && kubeletVersion !== '' && isTooFarBehind(kubeletVersion, to),
    )
    .map(({ name, kubeletVersion }) => ({
      id: 'kubelet-too-old',
      severity: 'blocker',
      node: name,
      message: `belay leaves it alone, and kubelet ${kubeletVersion} would be too far behind a ${to} control plane`,
      remedy: 'upgrade that kubelet by hand first, or choose a nearer target',
    }));
}
