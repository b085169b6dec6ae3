import type { Addon, AddonRollout } from './addons.ts';
import type { MachineIds } from './machine-ids.ts';
import type { Outlook } from './outlook.ts';
import type { Placement } from './placement.ts';
import type { Role } from './plan.ts';
import type { ReadinessProbe } from './readiness.ts';
import type { RuntimeName, RuntimeUse } from './runtime.ts';
import type { Labels } from './selectors.ts';
import type { Workload } from './workloads.ts';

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
  nodes: Nodes;
  pods: Pods;
  canaries: Canaries;
  lease: UpgradeLeases;
  outlook: Outlook;
}

export interface ClusterIdentity {
  /** The UID of kube-system. It pins the cluster and names its task queue. */
  uid: string;
  name: string;
}

export interface KubeadmSettings {
  /** The version in the kubeadm-config ConfigMap. */
  version: string;
  /** Which addons exist now, whatever the configuration says. */
  addons: { coreDns: boolean; kubeProxy: boolean };
  /** The fields of ClusterConfiguration that decide image names, and no others. */
  imageConfig: Record<string, unknown>;
  settings?: ComponentSettings;
  /** With which API servers are to reach an external etcd. */
  etcdClientFiles?: string[];
}

/** Digests of the control plane's flags and volumes, under names such as `kube-apiserver --audit-log-path`. */
export type ComponentSettings = Record<string, string | undefined>;

export interface Nodes {
  list(): Promise<ClusterNode[]>;
  /** Costs the same in a cluster of any size. */
  someUncordoned(most: number): Promise<ClusterNode[]>;
  /** Throws `blocked` if there is no such Node. */
  get(name: string): Promise<ClusterNode>;
  exists(name: string): Promise<boolean>;
  /** When the node's kubelet last renewed its lease, by the node's clock. */
  leaseRenewedAtMs(name: string): Promise<number | undefined>;
  /** Cordons, marks and disables scale-down in one write. It remembers a cordon that was there before any mark. */
  cordon(name: string, upgradeId: string): Promise<void>;
  /** Removes this upgrade's mark, and the cordon unless it was there before. Leaves any other Node alone. */
  uncordon(name: string, upgradeId: string): Promise<void>;
  /** Puts cluster-autoscaler's annotation back as it was before the cordon. A Node that is gone is no error. */
  restoreScaleDown(name: string): Promise<void>;
  /** Volumes still attached to the node that none of these pods uses. */
  lingeringVolumes(name: string, staying: Pod[]): Promise<string[]>;
  /** Whether the scheduler is to put new pods elsewhere, where it can. A Node that is gone is no error. */
  setAvoided(name: string, isAvoided: boolean): Promise<void>;
  /** Makes a Kubernetes Event on the Node, unless one with this key is there. */
  report(name: string, event: NodeEvent): Promise<void>;
}

export interface NodeEvent {
  key: string;
  reason: string;
  message: string;
  isWarning?: boolean;
}

export type Pressure = 'disk' | 'memory' | 'PID';

export interface ClusterNode extends MachineIds {
  name: string;
  /** InternalIP, else ExternalIP, else a DNS name. */
  address: string;
  role: Role;
  labels?: Labels;
  os: string;
  kubeletVersion: string;
  /** As the kubelet reports it: `containerd://2.1.4`. */
  runtime: string;
  ready: boolean;
  /** Why it is not ready, in the kubelet's words. */
  notReadyReason?: string;
  /** What its kubelet says that it is short of. Never empty. */
  pressures?: Pressure[];
  /** When the kubelet last posted its status, by the node's clock. */
  statusPostedAtMs?: number;
  unschedulable: boolean;
  /** The upgrade whose mark the Node bears. */
  markedBy?: string;
  isAvoided?: boolean;
  /** Whether belay keeps cluster-autoscaler from removing it. */
  isKeptFromScaleDown?: boolean;
  /** By the API's clock. */
  createdAtMs?: number;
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
  /** Whatever its budgets say. */
  delete(pod: Pod, gracePeriodMs?: number): Promise<Eviction>;
  /** With how many it is to have and when it was made, where its kind is one that says. */
  ofWorkload(workload: Workload): Promise<{ pods: Pod[]; wanted?: number; createdAtMs?: number }>;
  /** The PodDisruptionBudgets that select this pod. */
  budgetsOf(pod: Pod): Promise<Budget[]>;
  /** `apiVersion` is that of an operator's own kind of DaemonSet. */
  daemonSetExists(namespace: string, name: string, apiVersion?: string): Promise<boolean>;
}

export interface Controller {
  kind: string;
  name: string;
  /** Only of a kind that an operator defines, which may be named as one of Kubernetes is. */
  apiVersion?: string;
}

export interface Pod {
  namespace: string;
  name: string;
  uid: string;
  node: string;
  /** By the API's clock, rounded down to a second. */
  createdAtMs?: number;
  /** Undefined on the host's network, or while it has none. */
  address?: string;
  labels: Record<string, string>;
  controller?: Controller;
  /** A kubelet's copy of a static pod. */
  mirror: boolean;
  /** One of belay's own. */
  canary: boolean;
  /** Succeeded or Failed. */
  finished: boolean;
  /** No budget holds such a pod. */
  pending?: boolean;
  ready: boolean;
  /** Why it is not ready, such as `CrashLoopBackOff: back-off 10s`. */
  notReadyReason?: string;
  terminating: boolean;
  /** How long a terminating pod was given to end. */
  graceMs?: number;
  finalizers: string[];
  usesEmptyDir: boolean;
  /** The names of its PersistentVolumeClaims. */
  claims: string[];
  /** By claim, the SELinux label that it asks to have the volume mounted with. Absent where it asks for none. */
  mountLabels?: Record<string, SeLinuxLabel | undefined>;
  /** Its running containers, as bare CRI ids. */
  containerIds: string[];
  /** Only in the list of one node's pods. */
  readinessProbes?: ReadinessProbe[];
  /** Only in the list of all pods. */
  placement?: Placement;
  /** Only in the list of all pods, and only where there is any. */
  runtimeUse?: RuntimeUse;
}

/** The node fills in a user, role or type that is left out. */
export type SeLinuxLabel = Partial<Record<'user' | 'role' | 'type' | 'level', string>>;

export type Eviction =
  /** Also when the pod is already gone, or another pod has taken its name. */
  | { outcome: 'accepted' }
  /** A budget, throttling or a terminating namespace: ask again. */
  | { outcome: 'later'; reason: string }
  /** A webhook or an admission policy says no, as an operator does that moves the pod itself: ask again. */
  | { outcome: 'denied'; reason: string }
  /** Asking again will not help, as with overlapping budgets. */
  | { outcome: 'refused'; reason: string };

export interface Budget {
  name: string;
  disruptionsAllowed: number;
  healthy: number;
  desiredHealthy: number;
}

export type QosClass = 'BestEffort' | 'Burstable' | 'Guaranteed';

/** A Guaranteed pod needs room that a busy node may lack, so it is tried only where slices are known to go missing. */
export function canaryClassesFor(runtime: RuntimeName): QosClass[] {
  return runtime === 'docker' ? ['BestEffort', 'Burstable', 'Guaranteed'] : ['BestEffort', 'Burstable'];
}

export interface Canary {
  node: string;
  qosClass: QosClass;
  image: string;
}

/** Short-lived pods that prove a node. `Pods.onNode` shows them. */
export interface Canaries {
  /** Throws `blocked` if the API would refuse this canary. Creates nothing. Returns the class that admission gives it. */
  admit(canary: Canary): Promise<string | undefined>;
  /** Starts a new pod under a fresh name. Throws `blocked` if the API refuses it. */
  start(canary: Canary): Promise<Pod>;
  /** Asks the kubelet to stop it: the pod disappears only once the kubelet has. */
  stop(pod: Pod): Promise<void>;
  /** Removes every canary of the node from the API at once, whatever its kubelet does. */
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

export interface UpgradeLease {
  upgradeId: string;
  to: string;
  /** `user@machine` */
  startedBy: string;
  startedAtMs?: number;
  /** Nodes that have passed the gate and are not cordoned yet, in the order in which they passed. */
  reserved: string[];
}

export interface StoredLease extends UpgradeLease {
  revision: string;
}
