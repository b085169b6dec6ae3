import { withoutEtcd } from '../../distributions/rke1/release.ts';
import {
  componentVersions,
  getsImage,
  needsContainers,
  needsKubernetes,
  runtimeChangeOf,
  skipsDrain,
  type TargetSettings,
  type InspectedNode,
} from '../../facts/cluster-state.ts';
import { factsAfter, PACKAGE_MANAGERS } from '../../facts/packages.ts';
import type { Profile } from '../../plan/plan.ts';
import { restartStrands } from '../../runtime/runtime.ts';
import { oldest } from '../../version.ts';

export interface PhasePosition {
  /** It runs `kubeadm upgrade apply`. */
  applies: boolean;
  /** With it, every API server has the new version. */
  endsControlPlane: boolean;
  hasMember: boolean;
}

/** What one visit changes on a node. */
export function profileOf(node: InspectedNode, target: TargetSettings, position: PhasePosition): Profile {
  const { spec, rke } = target;
  const inPlace = inPlaceProfileOf(node, target, position);
  const withoutFiles = { ...inPlace, programs: [], packages: undefined, kubeadm: undefined };

  if (node.host?.containers) {
    const release = needsContainers(node, target) ? rke?.release : undefined;
    return { ...withoutFiles, containers: release && { ...release, images: withoutEtcd(release.images) } };
  }
  if (!getsImage(node, spec)) return inPlace;
  // The image holds the kubelet, but only kubeadm moves the manifests and the configuration beside it.
  const kubeadm = node.host?.facts.layout.controlPlane === 'image' ? undefined : inPlace.kubeadm;
  return {
    ...withoutFiles,
    programs: kubeadm ? ['kubeadm'] : [],
    kubeadm,
    image: { goesBack: spec.image?.back !== undefined, runtime: spec.runtime.version },
    staleRuntime: undefined,
    reboots: false,
  };
}

/** Whether the node's runtime cannot be restarted under its containers. */
export function restartStopsPods({ host }: InspectedNode): true | undefined {
  return host?.runtime.name === 'docker' || host?.facts.layout.supervisor === 'task' || undefined;
}

function inPlaceProfileOf(
  node: InspectedNode,
  { spec }: TargetSettings,
  { applies, endsControlPlane, hasMember }: PhasePosition,
): Profile {
  const { host, role, kubeletVersion } = node;
  const to = needsKubernetes(node, spec.to) ? spec.to : undefined;
  const strands = host && restartStrands(host.runtime.name, host.setup, host.runtime.versionOnDisk);
  const { layout, packaged = [], patches } = host?.facts ?? {};
  const manager = PACKAGE_MANAGERS.find((known) => known === layout?.installer);
  return {
    role,
    arch: host?.facts.arch ?? 'unknown',
    programs: to ? (host?.facts.programs ?? []) : [],
    packages: to && manager ? { manager, programs: packaged } : undefined,
    kubeletFrom: kubeletVersion,
    kubeletTo: to ?? kubeletVersion,
    controlPlaneFrom: to && oldest(componentVersions(node)),
    kubeadm: to === undefined ? undefined : applies ? 'apply' : 'node',
    kubespray:
      layout?.controlPlane === 'kubespray' ? { patches, movesKubeProxy: endsControlPlane } : undefined,
    // A worker may run an etcd that is not the cluster's.
    etcdLayout: layout?.etcd === 'none' || (role === 'worker' && !hasMember) ? undefined : layout?.etcd,
    snapshotsEtcd: false,
    runtime: runtimeChangeOf(node, spec),
    staleRuntime: host?.runtime.stale ? (strands ? 'recreate-pods' : 'restart-runtime') : undefined,
    restartStopsPods: restartStopsPods(node),
    reboots: spec.reboot === 'always',
    skipsDrain: skipsDrain(node, spec) || undefined,
  };
}

/** The node as that visit will leave it, for the next hop to be planned from. */
export function afterVisit(node: InspectedNode, { kubeletTo, runtime: change }: Profile): InspectedNode {
  const { host } = node;
  const version = change?.to ?? host?.runtime.versionOnDisk;
  return {
    ...node,
    kubeletVersion: kubeletTo,
    markedBy: undefined,
    host: host && {
      ...host,
      facts: factsAfter(host.facts, change),
      components: host.components.map((component) => ({ ...component, version: kubeletTo })),
      runtime: { ...host.runtime, version, versionOnDisk: version, stale: false },
      setup: { ...host.setup, processVersion: version },
    },
  };
}
