import type { Piece } from '../domain/artifacts/downloads.ts';
import type { Job, JobState } from '../domain/drivers/job.ts';
import { BelayError } from '../domain/errors.ts';
import type { Role } from '../domain/facts/cluster.ts';
import type { Baseline } from '../domain/facts/host.ts';
import type { PreUpgradeBackup } from '../domain/operations/restore/restore-point.ts';
import type { RuntimeChange, RuntimeName } from '../domain/runtime/runtime.ts';
import { FAULTS, type Fault } from './faults.ts';
import type { Update } from '../domain/operations/maintenance/maintenance.ts';
import { firstCertificates, type Certificates } from './certificates.ts';

export interface Kubelet {
  version: string;
  instance: number;
  startedAtMs: number;
  healthy: boolean;
}

interface RunningJob {
  round: number;
  endsAtMs: number;
  step: string;
  effect: () => string | undefined;
  ended?: JobState;
}

/** One simulated node: its processes and files, and what its Node object says. */
export class Machine {
  labels: Record<string, string> = {};
  readonly faults = new Set<Fault>();
  /** The active faults, each with the change that fixes it. */
  readonly afflictions = new Map<Fault, string>();
  /** A job of one of these steps does not end until the step is removed from this set. */
  readonly heldSteps = new Set<string>();
  unreachableUntilMs = 0;
  /** The id of another machine that answers at this one's address, if any. */
  standIn: string | undefined;

  kubelet: Kubelet | undefined;
  installedKubelet = '';
  readonly runtime: {
    name: RuntimeName;
    version: string;
    versionOnDisk: string;
    oci: string;
    answers: boolean;
  };
  runtimeLog: () => string[] = () => [];
  prepared: RuntimeChange | undefined;
  /** The upgrades that have swapped its runtime. */
  readonly swappedBy = new Set<string>();
  /** The kubelet version of the image that the machine boots next. */
  nextImage: string | undefined;
  readonly rebootedInRounds = new Set<number>();
  /** The updates that its repositories offer. One whose name starts with `linux` needs a reboot. */
  updates: Update[] = [];
  /** `NAMESPACE/NAME` for each static pod's manifest. */
  manifests: string[] = [];
  rebootReasons: string[] = [];
  /** The cgroup version that it runs, and that of its next boot. */
  readonly cgroups: Record<'running' | 'next', 1 | 2> = { running: 1, next: 1 };
  readonly certificates: Certificates;
  controlPlaneVersion: string | undefined;
  /** Set while its control plane emulates the old minor: the version that it had before. */
  soakedFrom: string | undefined;
  /** The version of the manifests that it can go back to. */
  keptVersion: string | undefined;
  /** Its API server fails its health check while it runs this version. */
  failingControlPlane: string | undefined;
  /** A member that does not run gives no answer, and has no vote. */
  etcdRuns = true;
  etcdIsHealthy = true;
  etcdAlarms: string[] = [];
  /** The number of upcoming etcd member list requests that get no answer. */
  failingListings = 0;
  etcdVersion: string;
  readonly preUpgradeBackups = new Map<string, PreUpgradeBackup & { baseline?: Baseline }>();
  readonly staged = new Map<Piece, string>();
  readonly backups = new Map<string, Baseline>();
  owner: string | undefined;

  /** The status that the last healthy kubelet posted. It stays after that kubelet stops. */
  posted: { version: string; atMs: number };
  createdAtMs = 0;
  isAvoided = false;
  isKeptFromScaleDown = false;
  /** The Node's Events, by key. */
  readonly events = new Map<string, string>();
  unschedulable = false;
  mark: { upgradeId: string; keepCordon: boolean } | undefined;

  private readonly jobs = new Map<string, RunningJob>();
  private starts = 0;

  constructor(
    readonly name: string,
    readonly role: Role,
    readonly address: string,
    {
      version,
      runtime,
      hostEtcd,
    }: { version: string; hostEtcd?: string; runtime: { name: RuntimeName; version: string } },
    /** Receives each change, for tests to check. */
    private readonly record: (change: string) => void,
  ) {
    this.runtime = { ...runtime, versionOnDisk: runtime.version, oci: 'runc', answers: true };
    this.posted = { version, atMs: 0 };
    this.certificates = firstCertificates(name, role);
    this.etcdVersion = hostEtcd ?? '3.5.21';
    this.controlPlaneVersion = role === 'control-plane' ? version : undefined;
    this.startKubelet(version, true);
  }

  preUpgradeBackupOf(upgradeId: string): PreUpgradeBackup & { baseline?: Baseline } {
    const backup = this.preUpgradeBackups.get(upgradeId) ?? { upgradeId, name: this.name };
    this.preUpgradeBackups.set(upgradeId, backup);
    return backup;
  }

  plant(fault: Fault): void {
    this.faults.add(fault);
    if (fault === 'runtime-hangs' || fault === 'runtime-not-restarted') {
      this.runtime.versionOnDisk = this.runtime.version.replace(/\d+$/, (patch) => String(Number(patch) + 3));
    }
  }

  /** Activates a fault now. */
  strike(fault: Fault, cure = FAULTS[fault].cure ?? ''): void {
    this.faults.delete(fault);
    this.afflictions.set(fault, cure);
    if (fault === 'kubelet-before-runtime') this.kubelet = undefined;
    if (fault !== 'oci-runtime-switched') return;
    this.runtime.answers = false;
    this.runtimeLog = () => this.linesOf(fault);
  }

  change(what: string): void {
    this.record(what);
    for (const [fault, cure] of this.afflictions) if (cure === what) this.afflictions.delete(fault);
  }

  /** The log lines of the given faults that are active. */
  linesOf(...faults: Fault[]): string[] {
    return faults.flatMap((fault) => (this.afflictions.has(fault) ? (FAULTS[fault].line ?? []) : []));
  }

  /** Why no new pod starts, though the node is Ready. */
  get podFailure(): string[] {
    return this.linesOf('oci-runtime-missing', 'kubepods-slice-missing');
  }

  startKubelet(version: string, healthy: boolean): void {
    this.installedKubelet = version;
    this.kubelet = { version, instance: ++this.starts, startedAtMs: Date.now(), healthy };
    if (healthy) this.posted = { version, atMs: Date.now() };
  }

  get works(): boolean {
    return this.runtime.answers && this.kubelet?.healthy === true;
  }

  get isBusy(): boolean {
    return [...this.jobs.values()].some(({ ended }) => !ended);
  }

  /** Starts the job or attaches to it. `effect` runs once, at the job's end, and returns an error line on failure. */
  runJob(job: Job, durationMs: number, effect: () => string | undefined): JobState {
    if (this.owner !== job.upgradeId) {
      throw new BelayError('superseded', `the node belongs to ${this.owner ?? 'no upgrade'} now`);
    }
    if ([...this.jobs.values()].some(({ round }) => round > job.round)) {
      throw new BelayError('superseded', 'a later round has begun on the node');
    }

    const name = `${job.round}-${job.step}`;
    let running = this.jobs.get(name);
    if (!running) {
      running = { round: job.round, endsAtMs: Date.now() + durationMs, step: job.step, effect };
      this.jobs.set(name, running);
      this.change(job.step);
    }
    return this.stateOf(running);
  }

  /** Undefined for a job that has not begun. */
  job({ round, step }: Pick<Job, 'round' | 'step'>): Readonly<RunningJob> | undefined {
    return this.jobs.get(`${round}-${step}`);
  }

  /** Ends the due jobs of earlier rounds, which nothing polls any more. False while one still runs. */
  hasEndedJobsBefore({ round }: Job): boolean {
    return [...this.jobs.values()].every(
      (job) => job.round >= round || this.stateOf(job).state !== 'running',
    );
  }

  private stateOf(job: RunningJob): JobState {
    if (!job.ended && Date.now() >= job.endsAtMs && !this.heldSteps.has(job.step)) {
      const error = job.effect();
      job.ended = error ? { state: 'failed', output: [error] } : { state: 'succeeded', output: [] };
    }
    return job.ended ?? { state: 'running', output: [] };
  }

  passTo(upgradeId: string | undefined): void {
    if (this.owner !== upgradeId) this.jobs.clear();
    this.owner = upgradeId;
  }
}
