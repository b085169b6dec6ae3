import type { Offers } from '../addons/upgrade.ts';
import type { Examination } from '../diagnosis/symptoms.ts';
import type { DistributionFacts, DistributionHostFacts } from '../distributions/facts.ts';
import { unlessFailed, type BelayError } from '../errors.ts';
import type { EtcdMember, EtcdService, EtcdTool } from '../etcd/members.ts';
import type { Finding } from '../findings/finding.ts';
import type { Pending } from '../operations/maintenance/maintenance.ts';
import { isCordonedByBelay } from '../rollout/max-unavailable.ts';
import { runtimeChangeFor } from '../runtime/change.ts';
import type { RuntimeChange, RuntimeSupply } from '../runtime/runtime.ts';
import type { Spec } from '../spec.ts';
import type { ClusterIdentity, ClusterNode, KubeadmSettings, NodeRef, Pod, UpgradeLease } from './cluster.ts';
import type { CopyRehearsal } from './copy.ts';
import type { Config } from './flags-and-config.ts';
import type { Conditions, Intended } from './host-conditions.ts';
import type { Component, Declared, HostFacts } from './host.ts';
import type { PreflightResults } from './preflight-queries.ts';
import type { Rehearsal } from './rehearsal.ts';

/** All that a plan and its findings are made from. */
export interface ClusterState extends DistributionFacts {
  spec: Spec;
  takeOver: boolean;
  cluster: ClusterIdentity;
  kubeadm: KubeadmSettings | undefined;
  lease: UpgradeLease | undefined;
  nodes: InspectedNode[];
  /** The inventory's etcd hosts that are no Nodes. */
  etcdMachines?: EtcdMachine[];
  pods: Pod[];
  /** Only for an upgrade or maintenance. */
  preflight?: PreflightResults;
  /** Why the API would not take a probe pod, or could not be asked. */
  probePodRefusal?: BelayError;
  /** By the name of each addon that belay is to upgrade itself. */
  addonOffers?: Map<string, Offers | BelayError>;
  rehearsal?: Rehearsal;
  copy?: CopyRehearsal;
  /** Warnings about inventory hosts and Nodes that could not be paired, where this plan does not need them. */
  unpaired: Finding[];
  downloadErrors: BelayError[];
  /** By host: why belay cannot fetch the etcd release that has the etcdutl which the host lacks. */
  restorerErrors?: Map<string, BelayError>;
  /** The downloads' checksums, by URL. */
  checksums?: Map<string, string>;
}

/** A node that belay did not log in to, because the plan leaves it alone, has neither `host` nor `error`. */
export interface InspectedNode extends ClusterNode {
  host?: HostState;
  error?: BelayError;
  /** Set for a worker node that is already on the target, so that its certificates can be checked. */
  conditions?: Conditions | BelayError;
  /** The names of the node's inventory host and of that host's groups. */
  inventoryNames?: string[];
  /** Excluded by `--limit`. */
  isLeftOut?: boolean;
}

export interface HostState extends Examination, DistributionHostFacts {
  facts: HostFacts;
  components: Component[];
  /** On a control-plane node, and on any that has a member. */
  etcd?: EtcdView;
  /** On a kubeadm control-plane node: the API server that its kubelet connects to. */
  kubeletServer?: string;
  /** On a control-plane node whose distribution keeps a kubeadm configuration of its own. */
  declared?: Declared;
  conditions?: Conditions | BelayError;
  /** Only for an upgrade. */
  intended?: Intended | BelayError;
  /** Only for an upgrade. */
  supply?: RuntimeSupply;
  /** Only for maintenance. */
  pending?: Pending;
}

export interface EtcdView {
  members: EtcdMember[];
  service?: EtcdService;
  /** The tools beside the host's own member. Set only if that member runs and belay could restore it. */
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

/** Like `componentVersions`, but a component that still emulates the old minor counts with its old version. */
export function committedVersions(node: InspectedNode): string[] {
  return (node.host?.components ?? []).flatMap(({ name, version, soakedFrom }) =>
    name !== 'etcd' && version ? [soakedFrom ?? version] : [],
  );
}

/** A node that belay has left cordoned counts as unfinished, whatever its version. */
export function needsKubernetes(node: InspectedNode, to: string | undefined): boolean {
  if (to === undefined) return false;
  const versions = [node.kubeletVersion, ...committedVersions(node)];
  return isCordonedByBelay(node) || node.error !== undefined || versions.some((version) => version !== to);
}

/** kubeadm's ClusterConfiguration, if it could be read. */
export function clusterConfigurationOf({ preflight }: ClusterState): Config | undefined {
  return unlessFailed(preflight?.kubeadmConfigs)?.cluster;
}

/** The parts of the cluster state that define the upgrade's target. */
export type TargetSettings = Pick<ClusterState, 'spec'> & DistributionFacts;

/** What the settings ask of a runtime that belay replaces itself. */
export function askedRuntimeChange({ host }: InspectedNode, spec: Spec): RuntimeChange | undefined {
  return host && runtimeChangeFor(spec, host.runtime, host.setup, host);
}

/** Whether restarting the node's runtime also stops its containers. */
export function restartStopsPods({ host }: InspectedNode): true | undefined {
  return host?.runtime.name === 'docker' || host?.facts.layout.supervisor === 'task' || undefined;
}
