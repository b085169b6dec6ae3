import type {
  Workload,
  ClusterIdentity,
  KubeadmSettings,
  NodeEvent,
  ClusterNode,
  Pod,
  Budget,
  ProbePod,
  UpgradeLease,
} from '../facts/cluster.ts';
import type { PreflightQueries } from '../facts/preflight-queries.ts';
import type { Addon, AddonRollout } from '../proof/addons.ts';
import type { ClusterFeature } from '../proof/cluster-features.ts';
import type { SeenFeature } from '../proof/features.ts';
import type { HelmRevisions, Objects } from './addons.ts';
import type { PublishedCa } from './pki.ts';

/**
 * A cluster as its API shows it. Every call is bounded in time, and none retries an outage: it throws a
 * BelayError of kind `unreachable` or `denied`, and the caller decides how long to wait.
 */
export interface Cluster {
  identify(): Promise<ClusterIdentity>;
  /** Undefined where kubeadm did not set the cluster up. */
  kubeadmSettings(): Promise<KubeadmSettings | undefined>;
  /** The Service `kubernetes`, which every cluster has. */
  apiService(): Promise<{ address: string; port: number } | undefined>;
  /** It leaves out what the credentials may not read. */
  features(): Promise<ClusterFeature[]>;
  nodes: Nodes;
  pods: Pods;
  probePods: ProbePods;
  lease: UpgradeLeases;
  preflight: PreflightQueries;
  objects: Objects;
  publishedCa: PublishedCa;
  helmRevisions: HelmRevisions;
}

export interface Nodes {
  list(): Promise<ClusterNode[]>;
  /** Lists at most `most` uncordoned Nodes, so the cost does not grow with the cluster. */
  someUncordoned(most: number): Promise<ClusterNode[]>;
  /** Throws `blocked` if there is no such Node. */
  get(name: string): Promise<ClusterNode>;
  exists(name: string): Promise<boolean>;
  /** When the node's kubelet last renewed its lease, by the node's clock. */
  leaseRenewedAtMs(name: string): Promise<number | undefined>;
  /** What the API shows of the node's features. Logs are tried on the probe pod, if one is given. */
  features(name: string, probePod: Pod | undefined): Promise<SeenFeature[]>;
  /** In one write: cordons the Node, marks it for this upgrade and disables scale-down. Records any prior cordon. */
  cordon(name: string, upgradeId: string): Promise<void>;
  /** Removes this upgrade's mark, and the cordon unless it was there before. Ignores a Node without that mark. */
  uncordon(name: string, upgradeId: string): Promise<void>;
  /** Puts cluster-autoscaler's annotation back as it was before the cordon. A Node that is gone is no error. */
  restoreScaleDown(name: string): Promise<void>;
  /** Volumes still attached to the node that none of these pods uses. */
  lingeringVolumes(name: string, staying: Pod[]): Promise<string[]>;
  /** Sets whether the scheduler should prefer other nodes for new pods. A Node that is gone is no error. */
  setAvoided(name: string, isAvoided: boolean): Promise<void>;
  /** Makes a Kubernetes Event on the Node, unless one with this key is there. */
  report(name: string, event: NodeEvent): Promise<void>;
}

export interface Pods {
  /** Every pod that is bound to a node. */
  list(): Promise<Pod[]>;
  onNode(name: string): Promise<Pod[]>;
  /** The pods of cluster DNS, whoever installed it. */
  ofDns(): Promise<Pod[]>;
  /** Undefined where the cluster has no such addon. */
  ofAddon(addon: Addon): Promise<AddonRollout | undefined>;
  evict(pod: Pod, gracePeriodMs?: number): Promise<Eviction>;
  /** Deletes the pod without an eviction, so disruption budgets do not apply. */
  delete(pod: Pod, gracePeriodMs?: number): Promise<Eviction>;
  /** The workload's pods. Also its desired replicas and creation time, if its kind reports them. */
  ofWorkload(workload: Workload): Promise<{ pods: Pod[]; wanted?: number; createdAtMs?: number }>;
  /** The PodDisruptionBudgets that select this pod. */
  budgetsOf(pod: Pod): Promise<Budget[]>;
  /** `apiVersion` is set for a DaemonSet kind that an operator defines. */
  daemonSetExists(namespace: string, name: string, apiVersion?: string): Promise<boolean>;
}

export type Eviction =
  /** Also when the pod is already gone, or another pod has taken its name. */
  | { outcome: 'accepted' }
  /** A budget, throttling or a terminating namespace: ask again. */
  | { outcome: 'later'; reason: string }
  /** A webhook or admission policy denied it, as an operator does while it moves the pod itself: ask again. */
  | { outcome: 'denied'; reason: string }
  /** Asking again will not help, as with overlapping budgets. */
  | { outcome: 'refused'; reason: string };

/** Short-lived pods that show that a node can run pods. `Pods.onNode` lists them. */
export interface ProbePods {
  /** A dry run. Returns the QoS class that admission gives the pod, or throws `blocked` if the API refuses it. */
  admit(pod: ProbePod): Promise<string | undefined>;
  /** Starts a new pod under a fresh name. Throws `blocked` if the API refuses it. */
  start(pod: ProbePod): Promise<Pod>;
  /** Asks the kubelet to stop it: the pod disappears only once the kubelet has. */
  stop(pod: Pod): Promise<void>;
  /** Removes every probe pod of the node from the API at once, whatever its kubelet does. */
  discard(node: string): Promise<void>;
  /** The latest warning events of a pod, as evidence. */
  warnings(pod: Pod): Promise<string[]>;
}

/** The Lease that names a cluster's one open upgrade. Writes are compare-and-swap: false means a lost race. */
export interface UpgradeLeases {
  read(): Promise<StoredLease | undefined>;
  create(lease: UpgradeLease): Promise<boolean>;
  replace(lease: StoredLease): Promise<boolean>;
  remove(lease: StoredLease): Promise<boolean>;
}

export interface StoredLease extends UpgradeLease {
  revision: string;
}
