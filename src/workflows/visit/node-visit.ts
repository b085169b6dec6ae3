import { CancelledFailure, getExternalWorkflowHandle, patched } from '@temporalio/workflow';
import type { Activities } from '../../activities/index.ts';
import type { StartingPoint } from '../../activities/visit/baseline.ts';
import type { EvictedWorkloads } from '../../domain/drain/workloads.ts';
import type { FileSet, KubeadmScope } from '../../domain/drivers/host.ts';
import type { Profile } from '../../domain/plan/plan.ts';
import { addonsMovedBy } from '../../domain/proof/addons.ts';
import type { Untested } from '../../domain/proof/untested.ts';
import { needsApproval } from '../../domain/rollout/approval.ts';
import { deadlineOf, withDeadline, type Deadline, type Spec } from '../../domain/spec.ts';
import type { Course, Extent } from '../../domain/visit/recovery.ts';
import {
  escalationFor,
  needsDrain,
  REMEDIES,
  type Edit,
  type Remediation,
  type Remedy,
} from '../../domain/visit/remedies.ts';
import type { Step } from '../../domain/visit/steps.ts';
import type { Assignment, Failure, Goal, Left, Versions } from '../../domain/visit/visit.ts';
import { activitiesFor, ignoreFailure, errorRecordOf } from '../activities.ts';
import { Hooks } from '../integrations/hooks.ts';
import { askSignal } from '../messages.ts';
import { asText } from '../web-ui.ts';
import { VisitControl } from './control.ts';
import { VisitDisplay } from './display.ts';

/** A node that gives no answer for this long is left to its guard. */
const REVIVE_TIMEOUT_MS = 30_000;

/** The steps of one visit, and what they have done to the node so far. node-upgrade.ts puts them in order. */
export class NodeVisit {
  /** Since its last proof. `touched`: cordoned, or kubeadm ran, but its kubelet and runtime run on as they did. */
  exposure: 'none' | 'touched' | 'restarted';
  /** Since its last proof, it has been given other files, or has failed a proof. */
  isChanged: boolean;
  drained = false;
  /** Its control plane is in new containers, and the old ones are still the way back. */
  hasUnprovedControlPlane: boolean;
  hasNewControlPlane?: boolean;
  /** As of its first cordon. */
  departure?: EvictedWorkloads;
  idleMs?: number;
  private untestedAddons: Untested[] = [];
  readonly control: VisitControl;
  readonly display = new VisitDisplay();
  readonly hooks = new Hooks(this);

  private step: Step = 'stage';
  private remedy?: Remedy;
  private readonly appliedRemedies: Remediation;
  private readonly failures = new Map<unknown, Failure>();
  private mayHoldPlace = false;
  private mayHaveStoppedKubelet = false;
  private readonly firstRound: number;

  constructor(
    public assignment: Assignment,
    readonly goal: Goal,
  ) {
    this.firstRound = assignment.round;
    this.departure = assignment.departure;
    this.exposure = assignment.leftAs === 'unproved' ? 'restarted' : 'none';
    this.isChanged = this.exposure !== 'none';
    const { containers, role } = assignment.profile;
    this.hasUnprovedControlPlane =
      this.exposure !== 'none' && containers !== undefined && role === 'control-plane';
    this.control = new VisitControl(goal === 'rollback' || goal === 'restore');
    this.appliedRemedies = { failures: [...(assignment.profile.repair?.failures ?? [])], remedies: [] };
    this.assignment = { ...assignment, isRecovering: this.isRecovering };
  }

  get profile(): Profile {
    return this.assignment.profile;
  }

  /** The remedies for a failure that this node may be given. */
  escalationFor(failureId: string): Remedy[] {
    const { spec, profile } = this.assignment;
    const escalation = escalationFor([failureId], spec.reboot !== 'never', profile.restartStopsPods);
    return escalation.filter((remedy) => !profile.repair?.keepsKubelet || !REMEDIES[remedy].restarts);
  }

  get canGoBack(): boolean {
    return !this.control.goingBack && !this.profile.repair?.isBroken;
  }

  get course(): Course {
    if (this.profile.repair?.isBroken) return 'broken';
    return this.goal === 'upgrade' || this.goal === 'repair' ? 'forward' : 'back';
  }

  get extent(): Extent {
    return this.exposure === 'restarted' && this.isChanged ? 'changed' : this.exposure;
  }

  private get isRecovering(): boolean {
    const isRemediating = this.goal === 'repair' || this.remedy !== undefined;
    return isRemediating || this.control.goingBack || this.assignment.leftAs === 'unproved';
  }

  get needsApproval(): boolean {
    return needsApproval(this.assignment.spec, 'uncordon', this.profile);
  }

  /** How a visit that has changed nothing leaves the node. */
  get leftUntouched(): Left {
    return this.course !== 'back' && this.assignment.leftAs !== 'upgraded' ? 'serving' : 'upgraded';
  }

  get remediation(): Remediation | undefined {
    return this.appliedRemedies.remedies.length > 0 ? this.appliedRemedies : undefined;
  }

  /** As of its last proof. */
  get untested(): Untested[] | undefined {
    const untested = [...this.untestedAddons, ...(this.display.journal.after?.untested ?? [])];
    return untested.length > 0 ? untested : undefined;
  }

  listen(): void {
    this.control.listen((maxUnavailable) => {
      const { spec } = this.assignment;
      this.assignment = { ...this.assignment, spec: { ...spec, maxUnavailable } };
      return maxUnavailable !== spec.maxUnavailable && this.exposure === 'none';
    });
  }

  beginRollback(): this {
    this.control.goingBack = true;
    this.nextRound();
    return this;
  }

  /** An error belongs to the step in which it was first seen. */
  failureFrom(error: unknown): Failure {
    const failure = this.failures.get(error) ?? { step: this.step, ...errorRecordOf(error) };
    this.failures.set(error, failure);
    return failure;
  }

  noteChange(): void {
    this.exposure = 'restarted';
    this.isChanged = true;
  }

  noteFailure(id: string | undefined): void {
    if (id !== undefined && !this.appliedRemedies.failures.includes(id))
      this.appliedRemedies.failures.push(id);
  }

  /** A remedy repeats steps that the visit may have taken before, so it has a round of its own. */
  async trying(remedy: Remedy, steps: () => Promise<boolean>): Promise<boolean> {
    if (this.exposure === 'none') this.control.stopIfRequested(['abort']);
    this.remedy = remedy;
    this.nextRound();
    this.appliedRemedies.remedies.push(remedy);
    try {
      const applied = await steps();
      if (!applied) this.appliedRemedies.remedies.pop();
      return applied;
    } finally {
      this.remedy = undefined;
      this.nextRound();
    }
  }

  async stage(): Promise<KubeadmScope> {
    return this.control.unless(['abort'], () =>
      this.begin('stage', 'Fetch, verify and try the new files').stage(this.assignment),
    );
  }

  async acquireSlot(): Promise<void> {
    await this.control.unless(['hold', 'abort'], () => this.awaitSlot());
  }

  async awaitHealth(): Promise<void> {
    if (this.assignment.spec.gates) await this.control.unless(['hold', 'abort'], () => this.waitForHealth());
  }

  /** A rollback's hooks take its node out too. It goes ahead in a halt, and only one of many heeds the health gates. */
  async awaitSlotForRollback(): Promise<void> {
    const { isOneOfMany, spec } = this.assignment;
    const heedsHealth = isOneOfMany === true && spec.gates !== undefined;
    if (this.exposure !== 'none' || !(heedsHealth || this.hooks.has('beforeDrain'))) return;
    await this.awaitSlot();
    if (heedsHealth) await this.control.unlessAborted(() => this.waitForHealth());
  }

  private async waitForHealth(): Promise<void> {
    await this.begin('health', 'Wait until the health gates pass').awaitHealth(this.assignment);
  }

  async awaitPackageLock(): Promise<void> {
    await this.begin('packages', 'Wait until the package manager is free').awaitPackageLock(this.assignment);
  }

  async takeBaseline(): Promise<StartingPoint> {
    const start = await this.begin('baseline', 'Note what works and keep its files').takeBaseline(
      this.assignment,
    );
    if (start.halfDone) this.noteChange();
    if (start.bearsOurCordon) this.display.noteCordon(true);
    this.display.journal.before ??= start.versions;
    return start;
  }

  async snapshotEtcd(): Promise<void> {
    const activities = this.begin('baseline', 'Save, copy and verify an etcd snapshot', 'etcdSnapshot');
    await activities.snapshotEtcd(this.assignment);
  }

  async runKubeadm(scope: KubeadmScope): Promise<void> {
    // The last moment at which an abort can keep a control plane on its version.
    this.stopIfUnwanted();
    this.touch();
    await this.begin('kubeadm', 'Run kubeadm upgrade').runKubeadm(this.assignment, scope);
    if (this.profile.role === 'control-plane') this.hasNewControlPlane = true;
    // Before the drain, which could evict the last DNS pod that works.
    if (addonsMovedBy(this.profile).length > 0 && patched('await-addons')) await this.awaitAddons();
  }

  private async awaitAddons(): Promise<void> {
    const summary = 'Wait until CoreDNS and kube-proxy are rolled out and ready';
    this.untestedAddons = await this.control.unless(this.exposure === 'restarted' ? [] : ['abort'], () =>
      this.begin('addons', summary, 'workloads', this.assignment.spec).awaitAddons(this.assignment),
    );
  }

  async replaceControlPlane(files: 'target' | 'snapshot'): Promise<void> {
    this.stopIfUnwanted();
    this.touch();
    this.hasUnprovedControlPlane = files === 'target';
    const activities = this.begin('containers', `Start the control plane in the ${files} containers`);
    await activities.replaceControlPlane(this.assignment, files);
  }

  async cordonAndDrain(keepsPods = false): Promise<void> {
    const mayDefer = this.assignment.mayDefer === true && this.exposure === 'none';
    const mayBeBroken =
      this.exposure === 'restarted' ||
      this.profile.repair?.isBroken ||
      // That it has broken since its proof is the usual reason to take a node back.
      (this.control.goingBack && patched('going-back-may-be-broken'));
    // A node that has restarted can only finish or roll back, and needs the drain for both.
    this.drained = await this.control.unless(this.exposure === 'restarted' ? [] : ['abort'], async () => {
      if (!this.mayHoldPlace) await this.awaitSlot();
      this.stopIfLate();
      this.touch();
      const departure = await this.begin('drain', 'Cordon', 'gate').cordon(this.assignment);
      this.departure ??= departure;
      this.display.noteCordon(true);
      if (keepsPods && !mayBeBroken) return false;
      const activities = this.begin('drain', 'Evict pods and wait for their volumes');
      if (mayBeBroken) return activities.drainIfAble(this.assignment);
      await activities.drain(this.assignment, mayDefer);
      return true;
    });
  }

  async hasApiDown(): Promise<boolean> {
    if (this.profile.role !== 'control-plane' || this.exposure !== 'restarted') return false;
    return this.begin('drain', 'See whether there is an API to drain by').hasApiDown(this.assignment);
  }

  async quarantine(): Promise<void> {
    this.touch();
    await this.begin('drain', 'Cordon a node that is out already', 'uncordon').quarantine(this.assignment);
    this.display.noteCordon(true);
  }

  async stopKubelet(): Promise<void> {
    this.exposure = 'restarted';
    this.mayHaveStoppedKubelet = true;
    await this.begin('stopKubelet', 'Arm the guard and stop the kubelet').stopKubelet(this.assignment);
  }

  async swapRuntime(files: FileSet): Promise<void> {
    const activities = this.begin('runtime', `Get the runtime onto the ${files} files`, 'swapRuntime');
    await activities.swapRuntime(this.assignment, files);
    if (this.profile.runtime ?? this.profile.staleRuntime) this.noteChange();
  }

  /** False, with nothing done, where containers that must live would not. */
  async restartRuntime(recreatePods: boolean): Promise<boolean> {
    const { exposure, mayHaveStoppedKubelet } = this;
    this.exposure = 'restarted';
    this.mayHaveStoppedKubelet = true;
    const activities = this.begin('runtime', 'Stop the kubelet and restart the runtime', 'swapRuntime');
    const restarted = await activities.restartRuntime(this.assignment, recreatePods);
    if (restarted) this.noteChange();
    else Object.assign(this, { exposure, mayHaveStoppedKubelet });
    return restarted;
  }

  async awaitRuntime(): Promise<void> {
    await this.begin('runtime', 'Wait for a CRI answer').awaitRuntime(this.assignment);
  }

  async startKubelet(files: FileSet): Promise<void> {
    const { packages, restore } = this.profile;
    const summary = `Start the kubelet on the ${files} files`;
    await ((packages ?? restore)
      ? this.begin('startKubelet', summary, 'packages').installAndStartKubelet(this.assignment, files)
      : this.begin('startKubelet', summary).startKubelet(this.assignment, files));
    this.mayHaveStoppedKubelet = false;
    this.noteChange();
  }

  /** Starts a kubelet that a failed step may have left stopped. It disrupts nothing, so it waits for no gate. */
  async reviveKubelet(): Promise<void> {
    if (!this.mayHaveStoppedKubelet || !patched('revive-kubelet')) return;
    this.mayHaveStoppedKubelet = false;
    this.nextRound();
    const timeoutMs = Math.min(deadlineOf(this.assignment.spec, 'unreachable'), REVIVE_TIMEOUT_MS);
    const spec = withDeadline(this.assignment.spec, 'unreachable', timeoutMs);
    const activities = this.begin('startKubelet', 'See that the kubelet runs', 'packages', spec);
    await activities.reviveKubelet({ ...this.assignment, spec });
  }

  async applyEdit(edit: Edit, subject: string | undefined): Promise<void> {
    this.touch();
    await this.begin('mend', `Apply ${edit}`).applyEdit(this.assignment, edit, subject ?? null);
  }

  async stageImage(files: 'target' | 'snapshot'): Promise<void> {
    await this.begin('image', `Run the command for the ${files} image`).stageImage(this.assignment, files);
    this.noteChange();
  }

  async reboot(): Promise<void> {
    this.exposure = 'restarted';
    this.mayHaveStoppedKubelet = true;
    await this.begin('reboot', 'Reboot, and wait for a new boot id').reboot(this.assignment);
    this.noteChange();
    await this.awaitRuntime();
    const activities = this.begin('reboot', 'See that the kubelet started after the runtime', 'startKubelet');
    await activities.proveBootOrder(this.assignment);
    this.mayHaveStoppedKubelet = false;
  }

  /** A remedy that stopped no container shows sooner whether it has worked. */
  async prove(files: FileSet, after?: Remedy): Promise<Versions> {
    const summary = `Prove the node on the ${files} files`;
    return (this.display.journal.after = await (after && !needsDrain(after)
      ? this.begin('prove', summary, 'mend').proveMildRemedy(this.assignment, files)
      : this.begin('prove', summary).prove(this.assignment, files)));
  }

  /** False where a person has asked for a rollback instead. */
  async isApproved(): Promise<boolean> {
    const { upgradeId, index } = this.assignment;
    this.show('approval', 'It is proved, and waits for the signal approve on the workflow of its upgrade');
    await getExternalWorkflowHandle(upgradeId)
      .signal(askSignal, { index, round: this.firstRound })
      .catch(ignoreFailure);
    const isApproved = await this.idling(() => this.control.awaitApproval());
    // What has ended the wait may be the abort that comes with a take-over.
    await this.begin(
      'approval',
      'See that the cluster is still ours',
      'uncordon',
      this.assignment.spec,
    ).confirmLease(this.assignment);
    return isApproved;
  }

  /** Callers come here only from a proof. */
  async uncordon(upgradedTo?: Versions): Promise<void> {
    await this.begin('uncordon', 'Return the node to service').uncordon(this.assignment, upgradedTo);
    this.display.noteCordon(false);
    this.assignment = { ...this.assignment, leftAs: 'serving' };
    this.exposure = 'none';
    this.isChanged = false;
    this.drained = false;
    this.hasUnprovedControlPlane = false;
    this.mayHoldPlace = false;
  }

  /** A place that cannot be given up ends with the visit: the next one that it is in the way of removes it. */
  async releaseSlot(): Promise<void> {
    if (!this.mayHoldPlace) return;
    const activities = this.begin('gate', 'Give up its place in the allowance', 'uncordon');
    await activities.leaveGate(this.assignment).catch(ignoreFailure);
  }

  private async awaitSlot(): Promise<void> {
    this.mayHoldPlace = true;
    await this.control.waitForSlot(() =>
      this.begin('gate', 'Wait until the cluster can spare the node').passGate(this.assignment),
    );
  }

  /** Shows the step, and gives the activities to take it with. */
  begin(step: Step & Deadline, summary: string, deadline?: Deadline, spec?: Spec): Activities;
  begin(step: Step, summary: string, deadline: Deadline, spec: Spec): Activities;
  begin(step: Step, summary: string, deadline = step as Deadline, spec = this.assignment.spec): Activities {
    this.show(step, summary);
    return activitiesFor(spec, deadline, asText(summary), (stepLog) => this.display.noteStepLog(stepLog));
  }

  /** Before a node's first change. */
  stopIfUnwanted(): void {
    if (this.exposure === 'none') this.control.stopIfRequested(['abort']);
    this.stopIfLate();
  }

  private show(step: Step, summary: string): void {
    this.step = step;
    const progress = { step, goingBack: this.control.goingBack, remedy: this.remedy, sinceMs: Date.now() };
    this.display.showStep(progress, summary);
  }

  /** For a wait that says nothing of how long nodes take. */
  async idling<Result>(wait: () => Promise<Result>): Promise<Result> {
    const sinceMs = Date.now();
    return wait().finally(() => (this.idleMs = (this.idleMs ?? 0) + Date.now() - sinceMs));
  }

  /** As after a long wait at the gate, or for a worker. */
  private stopIfLate(): void {
    const { startByMs = Infinity } = this.assignment;
    if (this.exposure === 'none' && Date.now() > startByMs)
      throw new CancelledFailure('its window is closing');
  }

  private touch(): void {
    if (this.exposure === 'none') this.exposure = 'touched';
  }

  private nextRound(): void {
    this.assignment = {
      ...this.assignment,
      round: this.assignment.round + 1,
      isRecovering: this.isRecovering,
    };
  }
}
