import type { Artifact, Piece } from '../artifacts/downloads.ts';
import type { DistributionHost } from '../distributions/facts.ts';
import type { Staged } from '../distributions/steps.ts';
import type { EtcdMember, EtcdService, EtcdTool } from '../etcd/members.ts';
import type { KubeadmSettings } from '../facts/cluster.ts';
import type { Config } from '../facts/flags-and-config.ts';
import type { Conditions, Intended, Rejection, Trial } from '../facts/host-conditions.ts';
import type {
  Baseline,
  Component,
  Declared,
  HostFacts,
  KubeletAtBoot,
  KubeletProcess,
  MachineState,
} from '../facts/host.ts';
import type { PackageFacts } from '../facts/packages.ts';
import type { Program } from '../facts/programs.ts';
import type {
  EtcdChanges,
  MemberSeed,
  PreUpgradeBackup,
  RestorePoint,
  Restoring,
} from '../operations/restore/restore-point.ts';
import type { VisitedNode } from '../plan/step-type.ts';
import type { StepOf } from '../plan/steps.ts';
import type { NetworkTarget } from '../proof/network.ts';
import type { RuntimeChange, RuntimeProcess, RuntimeSetup } from '../runtime/runtime.ts';
import type { KubeadmOptions } from '../spec.ts';
import type { Edit } from '../visit/remedies.ts';
import type { FileSet } from './file-set.ts';
import type { Job, JobState } from './job.ts';

/**
 * One machine. Calls are bounded in time and throw a BelayError of kind `unreachable` or `denied` when they
 * cannot look. A call that takes a Job starts that job or attaches to it, and tells how far it is.
 */
export interface Host extends DistributionHost {
  facts(): Promise<HostFacts>;
  preflight: Preflight;
  workspace: Workspace;
  staging: Staging;
  packages: Packages;
  backups: NodeBackups;
  preUpgradeBackups: PreUpgradeBackups;
  kubelet: Kubelet;
  runtime: Runtime;
  controlPlane: ControlPlane;
  etcd: Etcd;
  etcdUnit: EtcdUnit;
  machine: Machine;
}

/** The folder on the node where an upgrade keeps its jobs. */
export interface Workspace {
  /** Makes this upgrade the only one whose jobs the node accepts. */
  claim(upgradeId: string): Promise<void>;
  /** Whether the job runs or has ended. One that was interrupted would start again, so it has not. */
  hasBegun(job: Job): Promise<boolean>;
  /** Removes all of the upgrade's files but its snapshot. False while a job or the guard is at work. */
  release(upgradeId: string, options: { pruneOlderBackups: boolean }): Promise<boolean>;
}

export interface Staging {
  /** Puts the file beside its destination, unless it is there, and checks its checksum on the node. */
  place(piece: Piece, artifact: Artifact): Promise<void>;
  /** Runs the staged file, and returns the version that it reports. */
  versionOf(program: Program): Promise<string | undefined>;
  /** The images that the staged kubeadm would use, by component: kube-apiserver, etcd, pause and so on. */
  images(settings: KubeadmSettings, version: string): Promise<{ component: string; image: string }[]>;
}

/** Kubernetes' programs as packages of apt, dnf or zypper. They are installed along with the `target` files. */
export interface Packages {
  /** Only a plan needs these, so `facts` leaves them out. */
  inspect(): Promise<PackageFacts>;
  /** Downloads the new packages and the installed ones, and stages the new programs. Installs nothing. */
  stage(version: string): Promise<void>;
  /** Who holds the package manager's lock, such as `unattended-upgr (process 812)`. */
  lockHolder(): Promise<string | undefined>;
}

export interface NodeBackups {
  /** Keeps the running binaries, the units and the configs, with the baseline beside them. */
  take(job: Job, baseline: Baseline): Promise<JobState>;
  /** Makes another upgrade's snapshot this one's too, for a node which that upgrade left half done. */
  adopt(job: Job, fromUpgradeId: string): Promise<JobState>;
  /** Undefined where the upgrade has no whole snapshot here. */
  baseline(upgradeId: string): Promise<Baseline | undefined>;
}

/** What a host keeps of the time before each upgrade, and the way back to that. */
export interface PreUpgradeBackups {
  /** Keeps the control plane's files and etcd's programs, unless this upgrade has. A first snapshot joins them. */
  keep(job: Job, name: string): Promise<JobState>;
  /** The first point that an upgrade marks stays. */
  mark(point: RestorePoint): Promise<void>;
  list(): Promise<PreUpgradeBackup[]>;
  /** What that upgrade kept of etcd's. The version of etcdctl is given only where there is no etcdutl. */
  tools(pointId: string): Promise<{ hasEtcdutl: boolean; etcdctl?: string }>;
  /** Adds the program that restores to them, from a release of etcd. */
  keepRestorer(pointId: string, release: Artifact): Promise<void>;
  /** Makes this member's data of the snapshot at `path` on the worker, beside the data that it runs on. */
  seed(restoreId: string, pointId: string, path: string, member: MemberSeed): Promise<void>;
  /** Makes the kubelet of that time the one in this job's snapshot. */
  adoptKubelet(job: Job, pointId: string): Promise<JobState>;
  /** Stops the control plane, with its kubelet, and etcd. It arms no guard. */
  stop(job: Job, parts: Restoring): Promise<JobState>;
  /** Sets the present data and files aside, puts back those of that time, and starts what was stopped. */
  start(job: Job, parts: Restoring): Promise<JobState>;
}

export interface Kubelet {
  /** Undefined while no kubelet process runs. */
  inspect(): Promise<KubeletProcess | undefined>;
  /** Arms the guard, which starts the kubelet again after this much silence, and stops the kubelet. */
  stop(job: Job, guardMs: number): Promise<JobState>;
  /** Tells the guard that the worker is alive. Asking after a job does so too. */
  reassureGuard(): Promise<void>;
  /** Installs one consistent set of files, starts the kubelet without waiting for it, and disarms the guard. */
  start(job: Job, files: FileSet): Promise<JobState>;
  /** Once earlier jobs have ended, does what the guard would do, and disarms it. A running kubelet stays as it is. */
  revive(job: Job): Promise<JobState>;
  /** Since its latest start. */
  recentLog(): Promise<string[]>;
}

export interface Runtime {
  inspect(): Promise<RuntimeProcess>;
  /** A closer and slower look. */
  examine(): Promise<RuntimeSetup>;
  /** The ids of its running containers. */
  running(): Promise<string[]>;
  /** Throws `blocked` if the runtime does not say. */
  sandboxImage(): Promise<string>;
  /** Pulls the image unless the node has it. Throws `blocked` if it cannot. */
  pull(image: string): Promise<void>;
  /**
   * Makes the `target` files of what is staged, and tries them while the node serves. Throws `blocked` if they
   * would not do as the change says. Returns the sandbox image that they will use.
   */
  prepare(upgradeId: string, change: RuntimeChange): Promise<string>;
  /** Stops the kubelet and the runtime, installs these files, and starts the runtime without waiting for it. */
  swap(job: Job, swap: Swap): Promise<JobState>;
  /** Whether a swap has begun since this upgrade's snapshot, so that there is one to undo. */
  isSwapped(upgradeId: string): Promise<boolean>;
  /** Since its latest start. */
  recentLog(): Promise<string[]>;
}

export interface Swap {
  /** `snapshot` undoes earlier swaps, and removes the pods if they did. With none to undo, it restarts nothing. */
  files: FileSet;
  /** Removes every pod sandbox first, through the runtime that made it. */
  recreatePods: boolean;
  guardMs: number;
}

export interface Machine {
  inspect(): Promise<MachineState>;
  /** How many times its usual wait the node gets now, from 1 to 4. Absent for a machine that is never slow. */
  slowness?(): Promise<number>;
  /** `subject` is what the diagnosis named. */
  edit(job: Job, edit: Edit, subject: string | undefined): Promise<JobState>;
  /** Sees that the kubelet will start after the runtime, and asks for a reboot. */
  reboot(job: Job): Promise<JobState>;
  /** How the machine has come back from the reboot of that job's round. */
  boot(job: Job): Promise<{ isNew: boolean; kubelet: KubeletAtBoot }>;
  /** Runs the user's command that chooses the image to boot, and installs the kubelet configuration of these files. */
  stageImage(
    job: Job,
    files: 'target' | 'snapshot',
    command: string,
    variables: Record<string, string>,
  ): Promise<JobState>;
  /** Runs the user's script with `sh -e`. */
  runHook(job: Job, script: string, variables: Record<string, string>): Promise<JobState>;
  /** Those of the targets that can be reached from this container's network. */
  reach(containerId: string, targets: NetworkTarget[]): Promise<NetworkTarget[]>;
}

export interface KubeadmRun
  extends
    KubeadmOptions,
    Pick<VisitedNode, 'role' | 'etcdLayout'>,
    Pick<StepOf<'kubeadm'>, 'command' | 'kubespray'> {
  version: string;
  scope: Staged;
}

export interface ControlPlane {
  /**
   * Runs the staged kubeadm. The kubelet configuration that it writes joins the `target` files, and the
   * running kubelet keeps its own: a reboot at any moment finds files that belong together.
   */
  upgrade(job: Job, run: KubeadmRun): Promise<JobState>;
  /** Returns a folder for `run.patches` that has the user's, and carries these hand edits over too. */
  makePatches(
    upgradeId: string,
    keeps: string[],
    run: Pick<KubeadmRun, 'version' | 'patches'>,
  ): Promise<string>;
  /** Whether the staged kubeadm, with this ClusterConfiguration, would run etcd just as it runs now. */
  isEtcdCurrent(
    cluster: Config,
    node: string,
    run: Pick<KubeadmRun, 'version' | 'patches'>,
  ): Promise<boolean>;
  /** This node's own API server, scheduler, controller manager and etcd member, as far as it has them. */
  components(): Promise<Component[]>;
  /** The URL in its kubelet.conf, if it has one. */
  kubeletServer(): Promise<string | undefined>;
  /** `files` are looked for on the node. */
  declared(files: string[]): Promise<Declared>;
}

export interface Etcd {
  /** Asks every member afresh. Empty where this node's static pod does not run, as it then has no vote to lose. */
  members(): Promise<EtcdMember[]>;
  /** Those beside this host's running member. */
  tools(): Promise<EtcdTool[]>;
  /** Throws `blocked` if the leader does not do it. */
  handOver(leader: EtcdMember, nextLeader: EtcdMember): Promise<void>;
  /** Undefined where no member answers. */
  changesSince(revision: number): Promise<EtcdChanges | undefined>;
  saveSnapshot(job: Job): Promise<JobState>;
  /** Copies what that job saved to the worker's state folder, unless a whole copy is there, and returns its path. */
  fetchSnapshot(job: Pick<Job, 'upgradeId' | 'round'>): Promise<string>;
}

/** etcd as a host service, or as a container of RKE1's. */
export interface EtcdUnit {
  inspect(): Promise<EtcdService>;
  /** Unpacks the staged release, and returns the version that its etcd reports. */
  unpack(): Promise<string | undefined>;
  /** Stops the member, installs these programs, and starts it without waiting for it. */
  swap(job: Job, files: 'target' | 'snapshot'): Promise<JobState>;
  /** Since its latest start. */
  recentLog(): Promise<string[]>;
}

export interface Preflight {
  /** `patches` is the folder of kubeadm patches that the user named. */
  conditions(patches: string | undefined): Promise<Conditions>;
  /** The manifests that the installed kubeadm makes of this configuration, for the version that runs. */
  intended(cluster: Config, node: string, patches: string | undefined): Promise<Intended>;
  /** Has the staged or the installed program read these settings, as nobody and with no network. */
  tryOut(trial: Trial, files: 'target' | 'current'): Promise<Rejection[]>;
  /** Why the runtime could not pull this image, if it lacks it. */
  pullProblem(image: string): Promise<string | undefined>;
  /** Lends a host whose staging goes into a scratch folder, which is then removed. */
  inScratch<Result>(work: (host: Host) => Promise<Result>): Promise<Result>;
}
