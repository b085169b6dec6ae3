import type { RuntimeSource } from './facts/packages.ts';
import type { HealthGate, Hooks, SecretSource, Webhook } from './integrations/integrations.ts';
import type { OciName } from './runtime/runtime.ts';
import type { StepKey } from './visit/step-keys.ts';

/** What to do, and how patiently. It travels in workflow histories. */
export interface Spec extends RolloutPolicy {
  /** What to call the cluster, in place of the name that it gives itself. */
  name?: string;
  /** The target Kubernetes version, with no leading `v`. Without one, Kubernetes stays as it is. */
  to?: string;
  /** Where `to` was given as a version of RKE1, such as `v1.24.9-rancher1-1`. */
  rkeVersion?: string;
  /** For immutable nodes. */
  image?: ImageCommands;
  /** The releases to pass through, where `to` is several minors away. By default, the newest of each. */
  via?: string[];
  /** By default it waits for `resume`. */
  betweenHops?: 'wait' | 'continue';
  runtime: RuntimeOptions;
  etcd?: EtcdOptions;
  /** By default a node tries to download a file itself, before the worker sends it. */
  downloadOnNodes?: boolean;
  /** `if-needed` allows it as the last remedy. */
  reboot: 'never' | 'if-needed' | 'always';
  maxUnavailable: number;
  /** Until the nodes have been counted. */
  maxUnavailablePercent?: number;
  /** The ids of blockers that the user overrides. */
  ignore?: string[];
  drain: DrainPolicy;
  notify?: Webhook[];
  kubeadm: KubeadmOptions;
  deadlinesMs: Record<Deadline, number>;
  pollIntervalMs: number;
  /** How long a control plane must stay well, in the same containers, to count as proved. */
  settleMs: number;
}

/** Which nodes go when. Only an upgrade has one. */
export interface RolloutPolicy {
  /** By a label's key: how many nodes that share a value of it may be out, as `2` or `10%`. */
  maxUnavailablePer?: Record<string, string>;
  /** How many failed workers it may pass over. */
  maxFailures?: number;
  /** Only these nodes. Both are in the words of `isChosen`. */
  limit?: string[];
  poolOrder?: string[];
  /** How long each canary node is watched. */
  soakMs?: number;
  /** As `parseWindow` reads them. */
  windows?: string[];
  approval?: { drain?: Approving; uncordon?: Approving };
  hooks?: Hooks;
  /** All must pass before each node. */
  gates?: HealthGate[];
  /** What becomes of workers that join meanwhile on an old version. By default, `upgrade`. */
  newNodes?: 'upgrade' | 'leave';
}

export interface DrainPolicy {
  deleteUnmanagedPods: boolean;
  /** Also that of workloads which the confirmed plan did not name. */
  deleteEmptyDirData?: boolean;
  /** In place of each pod's own. */
  gracePeriodMs?: number;
  /** Once budgets have held a drain for the `budget` deadline. By default, `wait`. */
  whenBlocked?: 'wait' | 'defer' | 'delete';
  skipForPatch?: boolean;
  /** Whether new pods are kept off the nodes that have yet to go. By default they are. */
  steer?: boolean;
}

export type Approving = 'none' | 'canaries' | 'all';

/** Lines for a node's shell. Neither reboots it. */
export interface ImageCommands {
  stage: string;
  back?: string;
}

export interface RuntimeOptions {
  version?: string;
  /** For a runtime that a package owns. Absent from an upgrade that an earlier belay began. */
  source?: RuntimeSource;
  /** Of its release. Docker publishes none. */
  sha256?: string;
  /** containerd's build that needs no glibc. */
  static?: boolean;
  /** With no version, the one that the node or CRI-O's bundle has. */
  oci?: { name: OciName; version?: string; sha256?: string };
}

export interface EtcdOptions {
  /** For etcd as a host service. */
  version?: string;
  /** False where etcd is someone else's, who keeps its backups. */
  snapshot?: boolean;
}

export interface KubeadmOptions {
  /** A folder of kubeadm patches on each node. */
  patches?: string;
  ignorePreflightErrors: string[];
}

export type Deadline =
  | Exclude<StepKey, 'approval' | 'soak' | 'addons'>
  | 'etcdSnapshot'
  /** How long budgets may hold a drain still, where the policy is not to wait for them. */
  | 'budget'
  /** How long pods may outlast their grace period on a node that may be broken. */
  | 'overstay'
  /** Removing the pods that depend on the runtime, stopping it, and replacing its files. */
  | 'swapRuntime'
  /** How long `doctor` gives its probe pods. */
  | 'examine'
  | 'cleanup'
  /** How long one step waits in all for an API or node that gives no answer. Its own clock stops meanwhile. */
  | 'unreachable'
  /** How long a node with a stopped kubelet waits for a silent worker before it starts the kubelet itself. */
  | 'guard';

/** A wait that is visibly getting somewhere gets up to this many times its deadline. */
export const MOST_EXTENSIONS = 10;

const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** After this long with no word from a worker, Temporal gives its step to another attempt. */
export const HEARTBEAT_TIMEOUT_MS = 10 * SECOND;

export const DEFAULT_SPEC: Spec = {
  runtime: { source: 'auto' },
  reboot: 'never',
  maxUnavailable: 1,
  drain: { deleteUnmanagedPods: false },
  kubeadm: { ignorePreflightErrors: [] },
  deadlinesMs: {
    stage: 15 * MINUTE,
    gate: 15 * MINUTE,
    baseline: 5 * MINUTE,
    etcdSnapshot: 10 * MINUTE,
    // kubeadm itself waits up to 5 minutes for each of 4 components, and then rolls back.
    kubeadm: 30 * MINUTE,
    drain: 15 * MINUTE,
    budget: 5 * MINUTE,
    overstay: MINUTE,
    stopKubelet: 2 * MINUTE,
    swapRuntime: 15 * MINUTE,
    runtime: MINUTE,
    startKubelet: 2 * MINUTE,
    prove: 5 * MINUTE,
    uncordon: MINUTE,
    workloads: 10 * MINUTE,
    health: 15 * MINUTE,
    hook: 5 * MINUTE,
    reboot: 15 * MINUTE,
    mend: 90 * SECOND,
    packages: 15 * MINUTE,
    containers: 5 * MINUTE,
    image: 30 * MINUTE,
    etcd: 3 * MINUTE,
    restore: 10 * MINUTE,
    examine: 45 * SECOND,
    cleanup: MINUTE,
    unreachable: 5 * MINUTE,
    guard: 3 * MINUTE,
  },
  pollIntervalMs: SECOND / 2,
  settleMs: 10 * SECOND,
};

/** An upgrade that an earlier belay began has none for the steps that are newer. */
export function deadlineOf({ deadlinesMs }: Spec, deadline: Deadline): number {
  return { ...DEFAULT_SPEC.deadlinesMs, ...deadlinesMs }[deadline];
}

export function withDeadline(spec: Spec, deadline: Deadline, ms = deadlineOf(spec, deadline)): Spec {
  return { ...spec, deadlinesMs: { ...spec.deadlinesMs, [deadline]: ms } };
}

/**
 * How to reach a cluster. References only (absolute paths and names), never their content: the worker
 * resolves them. Whatever is left out falls back to the worker's environment.
 */
export interface Access {
  /** One path, or several joined as in KUBECONFIG. */
  kubeconfig?: string;
  context?: string;
  inventory?: InventorySources;
  /** RKE1's program. By default, `rke` on PATH. */
  rke?: string;
  sshUser?: string;
  sshPort?: number;
  /** With no key file: the agent, then the usual files in ~/.ssh. */
  sshKey?: string;
  sshPassphrase?: SecretSource;
  /** A path, or `none`. */
  sshConfig?: string;
  knownHosts?: string;
  sshLoginTimeoutMs?: number;
  sudoPassword?: SecretSource;
  /** A folder or URL that holds each official URL as HOST/PATH. */
  mirror?: string;
  /** A folder or https URL, laid out as a mirror is, from which the checksum files come. */
  checksums?: string;
}

export interface InventorySources {
  path: string;
  /** The sources that follow `path`, where `-i` was repeated. */
  morePaths?: string[];
  /** Where they were named. Relative paths in them start from there, as they do for Ansible. */
  workingFolder: string;
}

/** In the order given: a later source overrides an earlier one. */
export function inventoryPaths({ path, morePaths = [] }: InventorySources): [string, ...string[]] {
  return [path, ...morePaths];
}
