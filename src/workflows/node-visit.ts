import {
  CancellationScope,
  CancelledFailure,
  getExternalWorkflowHandle,
  setHandler,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.ts';
import type { StartingPoint } from '../activities/baseline.ts';
import type { KubeadmSettings } from '../domain/cluster.ts';
import type { FileSet } from '../domain/host.ts';
import type { Profile } from '../domain/plan.ts';
import type { Deadline } from '../domain/spec.ts';
import type { Step } from '../domain/steps.ts';
import type { Assignment, Failure, Goal, Outcome, StandDown } from '../domain/visit.ts';
import { activitiesFor, ignoreFailure, troubleOf } from './activities.ts';
import { reportSignal, standDownSignal } from './messages.ts';
import { showOutcome, showStep } from './show-visit.ts';

type Addons = KubeadmSettings['addons'];

/** The steps of one visit, and what they have done to the node so far. node-upgrade.ts puts them in order. */
export class NodeVisit {
  /** Since its last proof. `touched`: cordoned, or kubeadm ran, but its kubelet and runtime run on as they did. */
  exposure: 'none' | 'touched' | 'restarted';
  drained = false;

  private step: Step = 'stage';
  private goingBack: boolean;
  private mayHoldPlace = false;
  private toldTo?: StandDown;
  private cancelled = false;
  private waiting?: { scope: CancellationScope; endsOn: StandDown[] };

  constructor(
    private assignment: Assignment,
    readonly goal: Goal,
  ) {
    this.exposure = assignment.unproved ? 'restarted' : 'none';
    this.goingBack = goal === 'rollback';
  }

  get profile(): Profile {
    return this.assignment.profile;
  }

  /** Runs the visit to its end, whoever cancels it, and reports every outcome to the cluster's workflow. */
  async conduct(
    work: (node: NodeVisit) => Promise<Outcome>,
    recover: (node: NodeVisit, failure: Failure) => Promise<Outcome>,
  ): Promise<Outcome> {
    const { upgradeId, index, round } = this.assignment;
    setHandler(standDownSignal, (order) => this.standDown(order));
    CancellationScope.current().cancelRequested.catch(() => {
      this.cancelled = true;
      this.standDown('abort');
    });

    return CancellationScope.nonCancellable(async () => {
      const outcome = await work(this).catch(async (error: unknown): Promise<Outcome> => {
        const failure = this.failureFrom(error);
        this.goingBack = true;
        this.assignment = { ...this.assignment, round: round + 1 };
        const recovered = await recover(this, failure);
        const unchanged = this.exposure === 'none' || this.assignment.unproved;
        return error instanceof CancelledFailure && !this.cancelled && unchanged
          ? { result: 'deferred' }
          : recovered;
      });
      showOutcome(this.assignment, outcome);
      await getExternalWorkflowHandle(upgradeId)
        .signal(reportSignal, { index, round, outcome })
        .catch(ignoreFailure);
      return outcome;
    });
  }

  failureFrom(error: unknown): Failure {
    return { step: this.step, ...troubleOf(error) };
  }

  async stage(): Promise<Addons> {
    return this.unless(['abort'], () =>
      this.begin('stage', 'Fetch, verify and try the new files').stage(this.assignment),
    );
  }

  async passGate(): Promise<void> {
    await this.unless(['hold', 'abort'], () => {
      this.mayHoldPlace = true;
      return this.begin('gate', 'Wait until the cluster can spare the node').passGate(this.assignment);
    });
  }

  async takeBaseline(): Promise<StartingPoint> {
    const start = await this.begin('baseline', 'Note what works and keep its files').takeBaseline(
      this.assignment,
    );
    if (start.halfDone) this.exposure = 'restarted';
    return start;
  }

  async snapshotEtcd(): Promise<void> {
    await this.begin('baseline', 'Save, copy and verify an etcd snapshot', 'etcdSnapshot').snapshotEtcd(
      this.assignment,
    );
  }

  async mendRuntime(): Promise<void> {
    if (this.exposure === 'none') this.stopIfTold(['abort']);
    this.exposure = 'restarted';
    await this.begin('baseline', 'Restart the stale runtime', 'runtime').startRuntime(
      this.assignment,
      'target',
      'mend-runtime',
    );
  }

  async runKubeadm(addons: Addons): Promise<void> {
    // The last moment at which an abort can keep a control plane on its version.
    if (this.exposure === 'none') this.stopIfTold(['abort']);
    this.touch();
    await this.begin('kubeadm', `Run kubeadm upgrade ${this.profile.kubeadm}`).runKubeadm(
      this.assignment,
      addons,
    );
  }

  async cordonAndDrain(): Promise<void> {
    // A node that has restarted can only finish or roll back, and needs the drain for both.
    const endsOn: StandDown[] = this.exposure === 'restarted' ? [] : ['abort'];
    await this.unless(endsOn, async () => {
      this.touch();
      await this.begin('drain', 'Cordon', 'gate').cordon(this.assignment);
      await this.begin('drain', 'Evict pods and wait for their volumes').drain(this.assignment);
    });
    this.drained = true;
  }

  async stopKubelet(): Promise<void> {
    this.exposure = 'restarted';
    await this.begin('stopKubelet', 'Arm the guard and stop the kubelet').stopKubelet(this.assignment);
  }

  async startRuntime(files: FileSet): Promise<void> {
    const activities = this.begin('runtime', 'Restart the runtime if need be, and wait for a CRI answer');
    await activities.startRuntime(this.assignment, files, 'start-runtime');
  }

  async startKubelet(files: FileSet): Promise<void> {
    await this.begin('startKubelet', `Install the ${files} files and start the kubelet`).startKubelet(
      this.assignment,
      files,
    );
  }

  async prove(files: FileSet): Promise<string> {
    return this.begin('prove', `Prove the node on the ${files} files`).prove(this.assignment, files);
  }

  async uncordon(): Promise<void> {
    await this.begin('uncordon', 'Return the node to service').uncordon(this.assignment);
    this.exposure = 'none';
    this.mayHoldPlace = false;
  }

  /** A place that cannot be given up only makes the allowance count one node too many. */
  async leaveGate(): Promise<void> {
    if (!this.mayHoldPlace) return;
    await this.begin('gate', 'Give up its place in the allowance', 'uncordon')
      .leaveGate(this.assignment)
      .catch(ignoreFailure);
  }

  private begin(step: Step, summary: string, deadline: Deadline = step): Activities {
    this.step = step;
    showStep({ step, goingBack: this.goingBack, sinceMs: Date.now() }, summary);
    return activitiesFor(this.assignment.spec, deadline, summary);
  }

  private touch(): void {
    if (this.exposure === 'none') this.exposure = 'touched';
  }

  private standDown(order: StandDown): void {
    // Going back is what standing down comes to, so nothing interrupts that.
    if (this.goingBack) return;
    if (this.toldTo !== 'abort') this.toldTo = order;
    if (this.waiting?.endsOn.includes(order)) this.waiting.scope.cancel();
  }

  private stopIfTold(orders: StandDown[]): void {
    if (!this.goingBack && this.toldTo && orders.includes(this.toldTo))
      throw new CancelledFailure('stood down');
  }

  /** Runs steps that are safe to cut short, unless the visit is told to stand down before or meanwhile. */
  private async unless<Result>(endsOn: StandDown[], steps: () => Promise<Result>): Promise<Result> {
    this.stopIfTold(endsOn);
    const scope = new CancellationScope();
    this.waiting = { scope, endsOn };
    try {
      return await scope.run(steps);
    } catch (error) {
      throw scope.consideredCancelled ? new CancelledFailure('stood down') : error;
    } finally {
      this.waiting = undefined;
    }
  }
}
