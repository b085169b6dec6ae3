import type { BootLoader, BootTool } from '../facts/boot-loader.ts';
import type { Artifact, Piece } from '../artifacts/downloads.ts';
import type { HostCertificates } from '../certificates/certificate.ts';
import type { AddonConflict } from '../facts/merge.ts';
import type { DistributionHost } from '../distributions/facts.ts';
import type { Staged } from '../distributions/steps.ts';
import type { EtcdMember, EtcdService, EtcdTool } from '../etcd/members.ts';
import type { KubeadmSettings } from '../facts/cluster.ts';
import type { ProgramFailure } from '../facts/copy.ts';
import type { Config } from '../facts/flags-and-config.ts';
import type {
  Conditions,
  Intended,
  KubeletStart,
  NamedFile,
  Rejection,
  Trial,
} from '../facts/host-conditions.ts';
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
import type { AddonUpgrade } from './addon-upgrade.ts';
import type { ControlPlaneCopy, StageImageProgram } from './copy.ts';
import type { FileSet } from './file-set.ts';
import type { Job, JobState } from './job.ts';
import type { AvailableUpdates, Updates } from '../operations/maintenance/maintenance.ts';
import type { Pki } from './pki.ts';

/**
 * One machine. Calls are bounded in time and throw a BelayError of kind `unreachable` or `denied` when they
 * cannot read the machine. A call that takes a Job starts that job or attaches to it, and returns its state.
 */
export interface Host extends DistributionHost {
  facts(): Promise<HostFacts>;
  /** Works while the API and the kubelet are down. */
  certificates(): Promise<HostCertificates>;
  pki: Pki;
  preflight: Preflight;
  workspace: Workspace;
  staging: Staging;
  packages: Packages;
  updates: SystemUpdates;
  backups: NodeBackups;
  preUpgradeBackups: PreUpgradeBackups;
  kubelet: Kubelet;
  runtime: Runtime;
  staticPods: StaticPods;
  controlPlane: ControlPlane;
  etcd: Etcd;
  etcdUnit: EtcdUnit;
  machine: Machine;
}

/** The folder on the node where an upgrade keeps its jobs. */
export interface Workspace {
  /** Makes this upgrade the only one whose jobs the node accepts. */
  claim(upgradeId: string): Promise<void>;
  /** Whether the job is running or has ended. An interrupted job counts as not begun, since it would start again. */
  hasBegun(job: Job): Promise<boolean>;
  /** Removes the upgrade's files, and these backups. Returns false while a job or the guard is running. */
  release(upgradeId: string, backups: 'earlier' | 'own' | 'none'): Promise<boolean>;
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
  /** Separate from `facts`, since only a plan needs these. */
  inspect(): Promise<PackageFacts>;
  /** Downloads the new packages and the installed ones, and stages the new programs. Installs nothing. */
  stage(version: string): Promise<void>;
  /** Who holds the package manager's lock, such as `unattended-upgr (process 812)`. */
  lockHolder(): Promise<string | undefined>;
}

/** The updates of the node's system. They never include Kubernetes, the runtime or etcd. */
export interface SystemUpdates {
  /** Reads the repositories afresh. Only in a scratch folder. Undefined if neither apt nor dnf can change the system. */
  available(securityOnly: boolean): Promise<AvailableUpdates | undefined>;
  /** Throws `blocked` if a repository no longer has one of them. */
  download(upgradeId: string, updates: Updates): Promise<void>;
  /** Installs what `download` has brought, and finishes an install that was cut off. */
  install(job: Job, manager: Updates['manager']): Promise<JobState>;
}

export interface NodeBackups {
  /** Backs up the running binaries, the units and the configs, and stores the baseline with them. */
  take(job: Job, baseline: Baseline): Promise<JobState>;
  /** Reuses another upgrade's node backup, for a node that the other upgrade left half upgraded. */
  adopt(job: Job, fromUpgradeId: string): Promise<JobState>;
  /** Undefined if the node has no complete node backup for this upgrade. */
  baseline(upgradeId: string): Promise<Baseline | undefined>;
  /** Each program and file that differs from this upgrade's node backup, with the names of its changed settings. */
  changes(upgradeId: string): Promise<string[]>;
}

/** A host's pre-upgrade backups, and the calls that restore from them. */
export interface PreUpgradeBackups {
  /** Backs up the control plane's files and etcd's programs, once per upgrade. Its first node backup is added too. */
  keep(job: Job, name: string): Promise<JobState>;
  /** Records the upgrade's restore point. Only the first one is kept. */
  mark(point: RestorePoint): Promise<void>;
  list(): Promise<PreUpgradeBackup[]>;
  /** Which etcd tools the backup holds. etcdctl's version is given only if there is no etcdutl. */
  tools(pointId: string): Promise<{ hasEtcdutl: boolean; etcdctl?: string }>;
  /** Adds the program that restores a snapshot to the backup, taking it from this release of etcd. */
  keepRestorer(pointId: string, release: Artifact): Promise<void>;
  /** Builds this member's data folder, beside the live one, from the snapshot at `path` on the Temporal worker. */
  seed(restoreId: string, pointId: string, path: string, member: MemberSeed): Promise<void>;
  /** Uses the kubelet from the restore point's upgrade as the node backup of this job's upgrade. */
  adoptKubelet(job: Job, pointId: string): Promise<JobState>;
  /** Stops the control plane, with its kubelet, and etcd. It arms no guard. */
  stop(job: Job, parts: Restoring): Promise<JobState>;
  /** Sets the current data and files aside, restores the pre-upgrade ones, and starts what `stop` stopped. */
  start(job: Job, parts: Restoring): Promise<JobState>;
}

export interface Kubelet {
  /** Undefined while no kubelet process runs. */
  inspect(): Promise<KubeletProcess | undefined>;
  /** Arms the guard and stops the kubelet. The guard restarts it if the Temporal worker is silent for `guardMs`. */
  stop(job: Job, guardMs: number): Promise<JobState>;
  /** Tells the guard that the Temporal worker is alive. Polling a job has the same effect. */
  reassureGuard(): Promise<void>;
  /**
   * Installs one consistent set of files, starts the kubelet without waiting for it, and disarms the guard. With
   * `restartsControlPlane`, it stops the old API server and etcd in order once the kubelet begins to replace them.
   */
  start(job: Job, files: FileSet, restartsControlPlane?: boolean): Promise<JobState>;
  /** Once earlier jobs have ended, does what the guard would do, and disarms it. A running kubelet stays as it is. */
  revive(job: Job): Promise<JobState>;
  /** The kubelet's log since its latest start. */
  recentLog(): Promise<string[]>;
}

export interface Runtime {
  inspect(): Promise<RuntimeProcess>;
  /** A slower, more detailed reading than `inspect`. */
  examine(): Promise<RuntimeSetup>;
  /** The ids of its running containers. */
  running(): Promise<string[]>;
  /** Throws `blocked` if the runtime does not report its sandbox image. */
  sandboxImage(): Promise<string>;
  /** Pulls the image unless the node has it. Throws `blocked` if it cannot. */
  pull(image: string): Promise<void>;
  /**
   * Builds the `target` files from the staged ones, and tests them while the node is in service. Throws `blocked`
   * if they would not produce this change. Returns the sandbox image that they will use.
   */
  prepare(upgradeId: string, change: RuntimeChange): Promise<string>;
  /** Stops the kubelet and the runtime, installs these files, and starts the runtime without waiting for it. */
  swap(job: Job, swap: Swap): Promise<JobState>;
  /** Whether a swap has begun since this upgrade's node backup, so that there is one to undo. */
  isSwapped(upgradeId: string): Promise<boolean>;
  /** The runtime's log since its latest start. */
  recentLog(): Promise<string[]>;
}

export interface StaticPods {
  /** One entry for each running container. `pod` is `NAMESPACE/NAME-NODE`. */
  running(): Promise<{ pod: string; createdAtMs: number }[]>;
  /** `NAMESPACE/NAME` for each manifest. */
  declared(): Promise<string[]>;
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
  /** A factor from 1 to 4 by which waits on this node are stretched now. Absent for a machine that is never slow. */
  slowness?(): Promise<number>;
  /** `subject` is what the diagnosis named. */
  edit(job: Job, edit: Edit, subject: string | undefined): Promise<JobState>;
  /** What only a reboot would put into effect. */
  rebootReasons(): Promise<string[]>;
  /** Makes sure that the kubelet will start after the runtime, and requests a reboot. */
  reboot(job: Job): Promise<JobState>;
  /** Whether the machine has rebooted since the `reboot` job of this round, and how its kubelet started. */
  boot(job: Job): Promise<{ isNew: boolean; kubelet: KubeletAtBoot }>;
  cgroupVersion(): Promise<1 | 2>;
  /** Undefined if belay cannot edit the kernel's arguments. */
  bootLoader(): Promise<BootLoader | undefined>;
  /** Makes the next boot use cgroup v2. It first adds the old settings to the node backup. */
  bootCgroupV2(job: Job, tool: BootTool): Promise<JobState>;
  restoreBootSettings(job: Job): Promise<JobState>;
  /** Runs the user's command that chooses the image to boot, and installs the kubelet configuration of these files. */
  stageImage(
    job: Job,
    files: 'target' | 'snapshot',
    command: string,
    variables: Record<string, string>,
  ): Promise<JobState>;
  /** Runs the user's script with `sh -e`. */
  runHook(job: Job, script: string, variables: Record<string, string>): Promise<JobState>;
  /** Runs the user's command at most once. If it was cut off, as by a reboot, the job fails. */
  runCommand(job: Job, command: string[], variables: Record<string, string>): Promise<JobState>;
  /** Those of the targets that can be reached from this container's network. */
  reach(containerId: string, targets: NetworkTarget[]): Promise<NetworkTarget[]>;
}

export interface KubeadmRun
  extends
    KubeadmOptions,
    Pick<VisitedNode, 'role' | 'etcdLayout'>,
    Pick<StepOf<'kubeadm'>, 'command' | 'wrapper' | 'keepsAddons' | 'leavesAddons'> {
  version: string;
  /** kubeadm changes only the manifests of Kubernetes' own components, their certificates, and its RBAC rules. */
  holdsBack?: boolean;
  /** The old version, if the node is to keep its manifests for `restoreManifests`. */
  reversibleTo?: string;
  scope: Staged;
}

export interface OwnPatches {
  /** The hand edits to keep. */
  keeps?: string[];
  /** The old version, whose minor the components are to emulate. */
  emulated?: string;
}

export interface ControlPlane {
  /**
   * Runs the staged kubeadm. The kubelet configuration that it writes joins the `target` files, and the
   * running kubelet keeps its own: a reboot at any moment finds files that belong together.
   */
  upgrade(job: Job, run: KubeadmRun): Promise<JobState>;
  /** The images of the manifests that the node has kept of this old version. */
  keptImages(upgradeId: string, version: string): Promise<string[]>;
  /** Puts those manifests back, and does not wait for their pods. */
  restoreManifests(job: Job, versions: { from: string; to: string }): Promise<JobState>;
  /** Sets the version in kubeadm's ClusterConfiguration. */
  setConfiguredVersion(version: string): Promise<void>;
  /** Runs the staged kubeadm on a worker node, and lets it change nothing. Absent in the simulator. */
  dryRun?(run: KubeadmRun): Promise<ProgramFailure | undefined>;
  /** The site's edits to the addons that the staged kubeadm would also change. */
  addonConflicts(upgrade: AddonUpgrade): Promise<AddonConflict[]>;
  /** Gives the addons what the staged kubeadm changes in them, once every API server is upgraded. */
  upgradeAddons(upgrade: AddonUpgrade): Promise<void>;
  /** Calls `work` with a copy of this node's control plane. Only in a scratch folder. Absent in the simulator. */
  withCopy?<Result>(
    node: string,
    stage: StageImageProgram,
    work: (copy: ControlPlaneCopy<KubeadmRun, AddonUpgrade>) => Promise<Result>,
  ): Promise<Result>;
  /** Builds a folder for `run.patches` with the user's patches, plus belay's own. */
  makePatches(
    upgradeId: string,
    own: OwnPatches,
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
  /** The control plane's settings in the distribution's own file and in the manifests, and which of `files` the node lacks. */
  declared(files: string[]): Promise<Declared>;
}

export interface Etcd {
  /** Queries every member. Empty if this node's etcd static pod is not running, as it then has no vote to lose. */
  members(): Promise<EtcdMember[]>;
  /** The etcd tools that are installed beside this host's running member. */
  tools(): Promise<EtcdTool[]>;
  /** Moves etcd's leadership to `nextLeader`. Throws `blocked` if that fails. */
  handOver(leader: EtcdMember, nextLeader: EtcdMember): Promise<void>;
  /** Undefined where no member answers. */
  changesSince(revision: number): Promise<EtcdChanges | undefined>;
  saveSnapshot(job: Job): Promise<JobState>;
  /** Copies the job's snapshot to the Temporal worker's state folder, unless it is there, and returns its path. */
  fetchSnapshot(job: Pick<Job, 'upgradeId' | 'round'>): Promise<string>;
}

/** etcd as a host service, or as a container of Docker's. */
export interface EtcdUnit {
  inspect(): Promise<EtcdService>;
  /** Unpacks the staged release, and returns the version that its etcd reports. */
  unpack(): Promise<string | undefined>;
  /** Stops the member, installs these programs, and starts it without waiting for it. */
  swap(job: Job, files: 'target' | 'snapshot'): Promise<JobState>;
  /** The member's log since its latest start. */
  recentLog(): Promise<string[]>;
}

export interface Preflight {
  /** `patches` is the folder of kubeadm patches that the user named. `alsoNamed` must exist too. */
  conditions(patches: string | undefined, alsoNamed?: NamedFile[]): Promise<Conditions>;
  /** The manifests that the installed kubeadm makes of this configuration, for the version that runs. */
  intended(cluster: Config, node: string, patches: string | undefined): Promise<Intended>;
  /** Runs the staged or installed program on these settings, as the user nobody and with no network. */
  tryOut(trial: Trial, files: 'target' | 'current'): Promise<Rejection[]>;
  /** Starts the staged or installed kubelet with these settings on the node's files, and lets it change nothing. */
  startKubelet(trial: Trial, files: 'target' | 'current'): Promise<KubeletStart>;
  /** The files that these settings of the kubelet name, and that the node lacks. */
  missingFiles(trial: Trial): Promise<NamedFile[]>;
  /** Why the runtime could not pull this image, if it lacks it. */
  pullProblem(image: string): Promise<string | undefined>;
  /** Calls `work` with a Host that stages into a scratch folder, and removes the folder afterwards. */
  inScratch<Result>(work: (host: Host) => Promise<Result>): Promise<Result>;
}
