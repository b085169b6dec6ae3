import type { Examination } from '../diagnosis/symptoms.ts';
import {
  outdated,
  withoutEtcd,
  type Container,
  type RkeRelease,
  type RkeSettings,
} from '../distributions/rke1/release.ts';
import { drainVerdict } from '../drain/drain.ts';
import type { BelayError } from '../errors.ts';
import type { EtcdMember, EtcdService, EtcdTool } from '../etcd/members.ts';
import type { Finding } from '../findings/finding.ts';
import { bearsOurCordon } from '../rollout/max-unavailable.ts';
import { crioIsBehind, runtimeChangeFor } from '../runtime/change.ts';
import type { RuntimeChange, RuntimeSupply } from '../runtime/runtime.ts';
import type { Spec } from '../spec.ts';
import { sameMinor, versionIn } from '../version.ts';
import type { ClusterIdentity, ClusterNode, KubeadmSettings, Pod, UpgradeLease, NodeRef } from './cluster.ts';
import type { Conditions, Intended } from './host-conditions.ts';
import type { Component, Declared, HostFacts } from './host.ts';
import type { PreflightResults } from './preflight-queries.ts';
import type { Rehearsal } from './rehearsal.ts';

/** All that a plan and its findings are made from. */
export interface ClusterState {
  spec: Spec;
  takeOver: boolean;
  cluster: ClusterIdentity;
  kubeadm: KubeadmSettings | undefined;
  rke?: { release?: RkeRelease; settings?: RkeSettings };
  lease: UpgradeLease | undefined;
  nodes: InspectedNode[];
  /** The inventory's etcd hosts that are no Nodes. */
  etcdMachines?: EtcdMachine[];
  pods: Pod[];
  /** Only for an upgrade. */
  preflight?: PreflightResults;
  /** Why the API would not take a probe pod, or could not be asked. */
  probePodRefusal?: BelayError;
  rehearsal?: Rehearsal;
  /** Warnings about hosts and Nodes that have no partner, and need none for this plan. */
  unpaired: Finding[];
  downloadErrors: BelayError[];
  /** By host, why the release with the etcdutl that it lacks cannot be fetched. */
  restorerErrors?: Map<string, BelayError>;
  /** Of the downloads, by URL. */
  checksums?: Map<string, string>;
}

/** A node that was not logged in to, as it is to be left alone, has neither `host` nor `error`. */
export interface InspectedNode extends ClusterNode {
  host?: HostState;
  error?: BelayError;
  /** Of a worker that is on the target already, for its certificates. */
  conditions?: Conditions | BelayError;
  /** Those of its host and of that host's groups. */
  inventoryNames?: string[];
  /** By `--limit`. */
  isLeftOut?: boolean;
}

export interface HostState extends Examination {
  facts: HostFacts;
  components: Component[];
  /** On a control-plane node, and on any that has a member. */
  etcd?: EtcdView;
  /** On a control-plane node of kubeadm's: the API server that its kubelet asks. */
  kubeletServer?: string;
  /** On a control-plane node of Kubespray's. */
  declared?: Declared;
  /** On a node of RKE1's. */
  containers?: Container[];
  conditions?: Conditions | BelayError;
  /** Only for an upgrade. */
  intended?: Intended | BelayError;
  /** Only for an upgrade. */
  supply?: RuntimeSupply;
}

export interface EtcdView {
  members: EtcdMember[];
  service?: EtcdService;
  /** Beside its own member, where that runs and belay could restore it. */
  tools?: EtcdTool[];
}

export interface EtcdMachine extends NodeRef {
  facts: HostFacts;
  etcd: EtcdView;
}

/** The versions of a control-plane node's API server, scheduler and controller manager. */
export function componentVersions(node: InspectedNode): string[] {
  return (node.host?.components ?? []).flatMap(({ name, version }) =>
    name !== 'etcd' && version ? [version] : [],
  );
}

/** A node that bears our cordon is unfinished, whatever its version. */
export function needsKubernetes(node: InspectedNode, to: string | undefined): boolean {
  if (to === undefined) return false;
  const versions = [node.kubeletVersion, ...componentVersions(node)];
  return bearsOurCordon(node) || node.error !== undefined || versions.some((version) => version !== to);
}

export function isRke({ nodes }: Pick<ClusterState, 'nodes'>): boolean {
  return nodes.some(({ host }) => host?.facts.layout.controlPlane === 'rke');
}

/** Two versions of RKE1 may have the same Kubernetes, and differ in their other images. */
export function needsContainers(node: InspectedNode, { spec, rke }: TargetSettings): boolean {
  const containers = node.host?.containers;
  if (!containers || !rke?.release) return false;
  return needsKubernetes(node, spec.to) || outdated(containers, withoutEtcd(rke.release.images)).length > 0;
}

/** Whether a visit to it would be a new machine image. RKE1's versions are in its containers. */
export function getsImage({ host }: InspectedNode, spec: Spec): boolean {
  return spec.image !== undefined && host?.facts.isImmutable === true && !host.containers;
}

/** An image brings its own runtime. */
export function runtimeChangeOf(node: InspectedNode, spec: Spec): RuntimeChange | undefined {
  const { host } = node;
  return host && !getsImage(node, spec) ? runtimeChangeFor(spec, host.runtime, host.setup, host) : undefined;
}

/** Whether the Node alone shows that there is nothing to do, so that nobody need log in to it. */
export function isPlainlyFinished(node: ClusterNode, spec: Spec): boolean {
  if (spec.rkeVersion ?? (spec.image && !spec.to)) return false;
  const crio = node.runtime.startsWith('cri-o') ? versionIn(node.runtime) : undefined;
  if (spec.runtime.version ?? spec.runtime.oci ?? (crio && crioIsBehind(crio, spec.to))) return false;
  return node.role === 'worker' && !needsKubernetes(node, spec.to);
}

/** What says where a cluster is to go. */
export type TargetSettings = Pick<ClusterState, 'spec' | 'rke'>;

export function isFinished(node: InspectedNode, target: TargetSettings): boolean {
  const { spec } = target;
  if (node.error || bearsOurCordon(node) || needsKubernetes(node, spec.to)) return false;
  if (needsContainers(node, target)) return false;
  if (getsImage(node, spec)) {
    // With no version to go by, nothing tells the new image from the old.
    const { version = spec.to && node.host?.runtime.version } = spec.runtime;
    return version !== undefined && version === node.host?.runtime.version;
  }
  const isUnreadable = node.host && (node.host.runtime.version === undefined || !node.host.setup.oci);
  const hasOptions = (spec.runtime.version ?? spec.runtime.oci) !== undefined;
  return !(isUnreadable && hasOptions) && !runtimeChangeOf(node, spec);
}

export function nodesToVisit(state: TargetSettings & Pick<ClusterState, 'nodes'>): InspectedNode[] {
  return state.nodes.filter((node) => node.os === 'linux' && !node.isLeftOut && !isFinished(node, state));
}

/** Where that is asked for, and all that changes is the kubelet, within its minor version: that restarts no container. */
export function skipsDrain(node: InspectedNode, spec: Spec): boolean {
  const { host, kubeletVersion } = node;
  if (!spec.drain.skipForPatch || !host || !spec.to || !sameMinor(kubeletVersion, spec.to)) return false;
  const restartsMore = spec.reboot === 'always' || getsImage(node, spec) || host.runtime.stale;
  return !restartsMore && !bearsOurCordon(node) && !runtimeChangeOf(node, spec);
}

export function namesToDrain(state: ClusterState): Set<string> {
  return new Set(nodesToVisit(state).flatMap((node) => (skipsDrain(node, state.spec) ? [] : node.name)));
}

/** Those that the drains will evict. */
export function podsToMove(state: ClusterState): Pod[] {
  const drained = namesToDrain(state);
  return state.pods.filter((pod) => drained.has(pod.node) && !pod.finished && drainVerdict(pod) !== 'stays');
}
