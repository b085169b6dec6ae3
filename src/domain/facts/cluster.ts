import type { RuntimeName, RuntimeUse } from '../runtime/runtime.ts';
import type { MachineIds } from './machine-ids.ts';
import type { Placement } from './placement.ts';
import type { Labels } from './selectors.ts';

/** The Node's annotation from which kubeadm takes the runtime's socket. */
export const CRI_SOCKET = 'kubeadm.alpha.kubernetes.io/cri-socket';

/** Begins the UID that belay gives a cluster whose API is down, and so cannot tell its own. */
export const UID_BY_CA = 'ca-';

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
  /** The client certificate files with which API servers connect to an external etcd. */
  etcdClientFiles?: string[];
}

/** Digests of the control plane's flags and volumes, under names such as `kube-apiserver --audit-log-path`. */
export type ComponentSettings = Record<string, string | undefined>;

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
  /** Its annotation CRI_SOCKET. */
  criSocket?: string;
  /** As the kubelet reports it: `containerd://2.1.4`. */
  runtime: string;
  ready: boolean;
  /** Why it is not ready, in the kubelet's words. */
  notReadyReason?: string;
  /** The pressure conditions that the kubelet reports. Undefined rather than empty. */
  pressures?: Pressure[];
  /** When the kubelet last posted its status, by the node's clock. */
  statusPostedAtMs?: number;
  unschedulable: boolean;
  /** The id of the upgrade that has marked this Node. */
  markedBy?: string;
  isAvoided?: boolean;
  /** Whether belay keeps cluster-autoscaler from removing it. */
  isKeptFromScaleDown?: boolean;
  /** By the API's clock. */
  createdAtMs?: number;
}

export interface Controller {
  kind: string;
  name: string;
  /** Set only for a kind that an operator defines, which may have the same name as a built-in kind. */
  apiVersion?: string;
}

export interface Pod {
  namespace: string;
  name: string;
  uid: string;
  node: string;
  /** By the API's clock, rounded down to a second. */
  createdAtMs?: number;
  /** Undefined for a hostNetwork pod, and for a pod with no IP yet. */
  address?: string;
  labels: Record<string, string>;
  controller?: Controller;
  /** A kubelet's copy of a static pod. */
  mirror: boolean;
  /** One of belay's own. */
  isProbePod: boolean;
  /** Succeeded or Failed. */
  finished: boolean;
  /** Disruption budgets do not block the eviction of a pending pod. */
  pending?: boolean;
  ready: boolean;
  /** Why it is not ready, such as `CrashLoopBackOff: back-off 10s`. */
  notReadyReason?: string;
  terminating: boolean;
  /** How long a terminating pod was given to end. */
  graceMs?: number;
  /** How long an eviction would give it to end. */
  evictionGraceMs?: number;
  finalizers: string[];
  usesEmptyDir: boolean;
  /** The names of its PersistentVolumeClaims. */
  claims: string[];
  /** By claim: the SELinux label that the pod wants the volume mounted with. Absent if it wants none. */
  mountLabels?: Record<string, SeLinuxLabel | undefined>;
  /** Its running containers, as bare CRI ids. */
  containerIds: string[];
  /** Only in the list of one node's pods. */
  readinessProbes?: ReadinessProbe[];
  /** Only in the list of all pods. */
  placement?: Placement;
  /** Only in the list of all pods, and only if the pod has something to report. */
  runtimeUse?: RuntimeUse;
  /** Only in the list of all pods: its hostPath volumes in /sys/fs/cgroup, if it has any. */
  cgroupMounts?: string[];
}

/** The node fills in a user, role or type that is left out. */
export type SeLinuxLabel = Partial<Record<'user' | 'role' | 'type' | 'level', string>>;

export interface Budget {
  name: string;
  disruptionsAllowed: number;
  healthy: number;
  desiredHealthy: number;
}

export type QosClass = 'BestEffort' | 'Burstable' | 'Guaranteed';

/** A busy node may have no room for a Guaranteed pod, so only Docker nodes, which can lose slices, get one. */
export function probePodClassesFor(runtime: RuntimeName): QosClass[] {
  return runtime === 'docker' ? ['BestEffort', 'Burstable', 'Guaranteed'] : ['BestEffort', 'Burstable'];
}

export interface ProbePod {
  node: string;
  qosClass: QosClass;
  image: string;
}

export interface UpgradeLease {
  upgradeId: string;
  to: string;
  /** Set if maintenance holds it: its kind, such as `patch`. */
  maintenance?: string;
  /** `user@machine` */
  startedBy: string;
  startedAtMs?: number;
  /** Nodes that have passed the gate and are not cordoned yet, in the order in which they passed. */
  reserved: string[];
}

export type Role = 'control-plane' | 'worker';

export interface NodeRef {
  name: string;
  /** With an inventory, the name of the node's host there. */
  address: string;
}

/** The readiness probe of a running container. */
export interface ReadinessProbe {
  containerId: string;
  /** When the container started, by the node's clock. */
  startedAtMs: number;
  /** The longest that a kubelet can take to notice that the probe fails. */
  failsWithinMs: number;
}

/** The controller of some pods. */
export interface Workload extends Controller {
  namespace: string;
}
