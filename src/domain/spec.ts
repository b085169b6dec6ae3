import type { AddonsSettings } from './addons/settings.ts';
import type { DistributionPrograms, DistributionRelease } from './distributions/settings.ts';
import type { RuntimeSource } from './facts/packages.ts';
import type {
  HealthGate,
  Hooks,
  SecretSource,
  Webhook,
  ByClusterPoint,
  Hook,
} from './integrations/integrations.ts';
import type { Maintenance } from './operations/maintenance/maintenance.ts';
import type { OciName } from './runtime/runtime.ts';
import type { StepKey } from './visit/step-keys.ts';

/** An operation's settings and deadlines. Workflow histories store it. */
export interface Spec extends RolloutPolicy, DistributionRelease {
  /** What to call the cluster, in place of the name that it gives itself. */
  name?: string;
  /** The target Kubernetes version, with no leading `v`. Without one, Kubernetes stays as it is. */
  to?: string;
  /** Set by the commands that have no target, such as `belay patch`. It is no key of belay.yaml. */
  maintenance?: Maintenance;
  /** For immutable nodes. */
  image?: ImageCommands;
  /** The releases to pass through, where `to` is several minors away. By default, the newest of each. */
  via?: string[];
  /** By default the rollout waits for `belay resume` between hops. */
  betweenHops?: 'wait' | 'continue';
  runtime: RuntimeOptions;
  etcd?: EtcdOptions;
  /** By default a node tries to download a file itself, before the Temporal worker sends it. */
  downloadOnNodes?: boolean;
  /** `if-needed` allows a reboot as the last remedy, and in maintenance one that the node asks for. */
  reboot: 'never' | 'if-needed' | 'always';
  maxUnavailable: number;
  /** Planning converts this to `maxUnavailable` once it has counted the nodes. */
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

/** Decides which nodes are visited, and when. A repair and a restore have none. */
export interface RolloutPolicy {
  /** By label key: how many nodes with the same value may be unavailable, as `2` or `10%`. */
  maxUnavailablePer?: Record<string, string>;
  /** How many failed worker nodes the rollout may skip before it halts. */
  maxFailures?: number;
  /** Visit only these nodes. rollout/pools.ts defines the syntax of `limit` and `poolOrder`. */
  limit?: string[];
  poolOrder?: string[];
  /** How long each canary node is watched. */
  soakMs?: number;
  /** How long each hop's new control plane runs while it can still be rolled back. */
  controlPlaneSoakMs?: number;
  /** As `parseWindow` reads them. */
  windows?: string[];
  approval?: { drain?: Approving; uncordon?: Approving };
  hooks?: Hooks;
  /** All must pass before each node. */
  gates?: HealthGate[];
  clusterHooks?: ByClusterPoint<Hook>;
  clusterGates?: ByClusterPoint<HealthGate>;
  addons?: AddonsSettings;
  /** What becomes of workers that join meanwhile on an old version. By default, `upgrade`. */
  newNodes?: 'upgrade' | 'leave';
}

export interface DrainPolicy {
  deleteUnmanagedPods: boolean;
  /** Also delete the emptyDir data of workloads that the confirmed plan did not name. */
  deleteEmptyDirData?: boolean;
  /** Overrides each pod's own grace period. */
  gracePeriodMs?: number;
  /** What to do once budgets have blocked a drain for the `budget` deadline. By default, `wait`. */
  whenBlocked?: 'wait' | 'defer' | 'delete';
  skipForPatch?: boolean;
  /** Whether new pods are kept off the nodes that are still to be upgraded. On by default. */
  steer?: boolean;
}

export type Approving = 'none' | 'canaries' | 'all';

/** Shell commands that run on the node. Neither reboots it. */
export interface ImageCommands {
  stage: string;
  back?: string;
}

export interface RuntimeOptions {
  version?: string;
  /** For a runtime that a package owns. Absent from an upgrade that an older belay began. */
  source?: RuntimeSource;
  /** The checksum of the runtime's archive. Docker publishes none. */
  sha256?: string;
  /** containerd's build that needs no glibc. */
  static?: boolean;
  /** Without `version`, belay uses the one that the node or CRI-O's bundle has. */
  oci?: { name: OciName; version?: string; sha256?: string };
}

export interface EtcdOptions {
  /** For etcd as a host service. */
  version?: string;
  /** False if someone else runs etcd and backs it up. */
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
  /** How long budgets may block a drain, if `drain.whenBlocked` is not `wait`. */
  | 'budget'
  /** How long pods may outlast their grace period on a node that may be broken. */
  | 'overstay'
  /** Removing the pods that depend on the runtime, stopping it, and replacing its files. */
  | 'swapRuntime'
  /** How long `doctor` gives its probe pods. */
  | 'examine'
  | 'cleanup'
  /** How long one step waits in total for an unreachable API or node. The step's own deadline pauses meanwhile. */
  | 'unreachable'
  /** How long the guard waits for a silent Temporal worker before it starts the stopped kubelet. */
  | 'guard';

/** A wait that shows progress is extended, up to this many times its deadline. */
export const MAX_EXTENSIONS = 10;

const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** After this long without a heartbeat from the Temporal worker, Temporal retries the activity. */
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
    updates: 60 * MINUTE,
    command: 60 * MINUTE,
    certificates: 10 * MINUTE,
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

/** Falls back to the default, since an upgrade that an older belay began has no deadlines for newer steps. */
export function deadlineOf({ deadlinesMs }: Spec, deadline: Deadline): number {
  return { ...DEFAULT_SPEC.deadlinesMs, ...deadlinesMs }[deadline];
}

/** kubeadm compares the names of its checks without regard to case. */
export function ignoresPreflightCheck({ kubeadm }: Spec, name: string): boolean {
  return kubeadm.ignorePreflightErrors.some((each) => each.toLowerCase() === name.toLowerCase());
}

export function withDeadline(spec: Spec, deadline: Deadline, ms = deadlineOf(spec, deadline)): Spec {
  return { ...spec, deadlinesMs: { ...spec.deadlinesMs, [deadline]: ms } };
}

/**
 * How to reach a cluster. References only (absolute paths and names), never their content: the Temporal worker
 * resolves them. Whatever is left out falls back to its environment.
 */
export interface Access extends DistributionPrograms {
  /** One path, or several joined as in KUBECONFIG. */
  kubeconfig?: string;
  context?: string;
  inventory?: InventorySources;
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
  /** In a fleet, the environment variables that hold other clusters' secrets. */
  withheldVariables?: string[];
  /** For `belay certs`: it does without the API rather than read the key in a node's admin.conf. */
  keysStayOnNodes?: true;
}

export interface InventorySources {
  path: string;
  /** The sources that follow `path`, where `-i` was repeated. */
  morePaths?: string[];
  /** The folder in which the user named the sources. Their relative paths start there, as they do for Ansible. */
  workingFolder: string;
}

/** In the order given: a later source overrides an earlier one. */
export function inventoryPaths({ path, morePaths = [] }: InventorySources): [string, ...string[]] {
  return [path, ...morePaths];
}
