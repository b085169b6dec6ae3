/** Plans the hops from the versions that a cluster runs to a target that may be several minors ahead. */
import { isDistributionRelease } from '../../distributions/index.ts';
import { componentVersions, type ClusterState } from '../../facts/cluster-state.ts';
import { majorOf, minorOf, newest, oldest, seriesOf } from '../../version.ts';

/** The skew policy allows 3 minors, but kubeadm tolerates that only from 1.29. */
export function isTooFarBehind(kubelet: string, controlPlane: string): boolean {
  return minorOf(controlPlane) - minorOf(kubelet) > (minorOf(controlPlane) >= 29 ? 3 : 1);
}

export function controlPlaneVersions({ nodes, kubeadm }: ClusterState): string[] {
  return [...nodes.flatMap(componentVersions), ...(kubeadm ? [kubeadm.version] : [])];
}

/** The minors that lie between, as `1.32`. */
export function seriesBetween(from: string, to: string): string[] {
  const length = majorOf(from) === majorOf(to) ? Math.max(0, minorOf(to) - minorOf(from) - 1) : 0;
  return Array.from({ length }, (_, step) => `${majorOf(from)}.${minorOf(from) + step + 1}`);
}

interface Stop {
  series: string;
  /** Undefined if no node runs this minor and `--via` names no release of it, so the mirror must supply one. */
  version: string | undefined;
}

/** The minors that the control plane passes through. A hop that another tool has begun keeps its patch version. */
export function stopsOf(state: ClusterState): Stop[] {
  const { to } = state.spec;
  const from = oldest(controlPlaneVersions(state));
  if (from === undefined || to === undefined || isDistributionRelease(state.spec)) return [];
  return seriesBetween(from, to).map((series) => ({ series, version: newestIn(series, state) }));
}

/** The newest release of this minor that runs in the cluster or that `--via` names. */
function newestIn(series: string, state: ClusterState): string | undefined {
  const known = [
    ...controlPlaneVersions(state),
    ...state.nodes.map(({ kubeletVersion }) => kubeletVersion),
    ...(state.spec.via ?? []),
  ];
  return newest(known.filter((version) => seriesOf(version) === series));
}

/** A part of a plan whose visits are staged together. */
export interface StagingGroup {
  /** Undefined where Kubernetes stays as it is. */
  version: string | undefined;
  /** The control plane's version in the next group. Undefined for the last group. */
  next?: string;
  /** The control plane stays as it is. Only kubelets that would fall too far behind are upgraded to its version. */
  catchesUp: boolean;
}

export function stagingGroupsOf(state: ClusterState): StagingGroup[] {
  const { to } = state.spec;
  const from = oldest(controlPlaneVersions(state));
  if (from === undefined || to === undefined) return [{ version: to, catchesUp: false }];
  const hops = [...stopsOf(state).flatMap(({ version }) => version ?? []), to];
  const stagingGroups = hops.map((version, index) => ({ version, next: hops[index + 1], catchesUp: false }));
  if (seriesOf(from) === seriesOf(to) || isDistributionRelease(state.spec)) return stagingGroups;
  const current = newest(controlPlaneVersions(state).filter((each) => seriesOf(each) === seriesOf(from)));
  return [{ version: current, next: hops[0], catchesUp: true }, ...stagingGroups];
}
