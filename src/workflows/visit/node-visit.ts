import { CancelledFailure } from '@temporalio/workflow';
import type { Activities } from '../../activities/index.ts';
import type { StartingPoint } from '../../activities/visit/baseline.ts';
import type { Staged } from '../../domain/distributions/steps.ts';
import type { EvictedWorkloads } from '../../domain/drain/workloads.ts';
import type { FileSet } from '../../domain/drivers/file-set.ts';
import type { Drafted } from '../../domain/operations/certificates/steps.ts';
import { OPERATIONS, type Operation } from '../../domain/operations/index.ts';
import {
  rollsBackControlPlane,
  stepOf,
  type NodePlan,
  type VisitSteps,
} from '../../domain/plan/node-plan.ts';
import { typeOf } from '../../domain/plan/step-types.ts';
import type { Step } from '../../domain/plan/steps.ts';
import type { Untested } from '../../domain/proof/untested.ts';
import { needsApproval } from '../../domain/rollout/approval.ts';
import type { Deadline, Spec } from '../../domain/spec.ts';
import type { Course, Extent } from '../../domain/visit/recovery.ts';
import type { Remediation, Remedy } from '../../domain/visit/remedies.ts';
import type { StepKey } from '../../domain/visit/step-keys.ts';
import type { Assignment, Failure, Left, Outcome, Proved } from '../../domain/visit/visit.ts';
import { activitiesFor, errorRecordOf } from '../activities.ts';
import { Hooks } from '../integrations/hooks.ts';
import { asText } from '../web-ui.ts';
import { VisitControl } from './control.ts';
import { VisitDisplay } from './display.ts';

/** The state of one visit: what its steps have done to the node so far. The steps are in steps.ts. */
export class NodeVisit {
  readonly operation: Operation;
  readonly course: Course;
  readonly control: VisitControl;
  readonly display = new VisitDisplay();
  readonly hooks = new Hooks(this);
  readonly firstRound: number;

  /** Disruption since the node's last proof. `touched`: cordoned or kubeadm ran, but no kubelet or runtime restart. */
  exposure: 'none' | 'touched' | 'restarted';
  /** Since its last proof, the node has received other files or has failed a proof. */
  isChanged: boolean;
  drained = false;
  mayHoldSlot = false;
  mayHaveStoppedKubelet = false;
  /** The node's new control plane is not proved yet, so a rollback still puts the old one back. */
  hasUnprovedControlPlane: boolean;
  /** kubeadm has upgraded the node's control plane, which no rollback undoes. */
  hasNewControlPlane?: boolean;

  // What steps have found, for later steps and for the outcome.
  staged: Staged = {};
  drafted: Drafted = { leaves: {}, bundles: {}, kubeconfigs: [] };
  start?: StartingPoint;
  /** The workloads that the node ran at its first cordon. */
  departure?: EvictedWorkloads;
  untestedAddons: Untested[] = [];
  proved?: Proved;
  provedEtcd?: string;
  idleMs?: number;

  private step: StepKey = 'stage';
  private remedy?: Remedy;
  private readonly appliedRemedies: Remediation = { failures: [], remedies: [] };
  private readonly failures = new Map<unknown, Failure>();

  constructor(
    public assignment: Assignment,
    { operation, course }: VisitSteps,
  ) {
    this.operation = OPERATIONS[operation];
    this.course = course;
    this.firstRound = assignment.round;
    this.departure = assignment.departure;
    this.isChanged = assignment.leftAs === 'unproved';
    this.exposure = this.isChanged ? 'restarted' : 'none';
    this.hasUnprovedControlPlane = this.isChanged && this.controlPlaneSteps.length > 0;
    this.control = new VisitControl(course === 'back' || course === 'last-resort');
    this.assignment = { ...assignment, isRecovering: this.isRecovering };
  }

  get nodePlan(): NodePlan {
    return this.assignment.nodePlan;
  }

  /** The steps that can put the old control plane back. */
  get controlPlaneSteps(): Step[] {
    return this.nodePlan.steps.filter((step) => typeOf(step).undoesControlPlane);
  }

  get canGoBack(): boolean {
    return !this.control.goingBack && this.course !== 'broken' && this.course !== 'one-way';
  }

  get extent(): Extent {
    if (this.exposure === 'touched' && this.hasUnprovedControlPlane) return 'control-plane';
    return this.exposure === 'restarted' && this.isChanged ? 'changed' : this.exposure;
  }

  get needsApproval(): boolean {
    return needsApproval(this.assignment.spec, 'uncordon', this.assignment);
  }

  /** The state in which the node is left if the visit changes nothing. */
  get leftUntouched(): Left {
    return this.course !== 'back' && this.assignment.leftAs !== 'upgraded' ? 'serving' : 'upgraded';
  }

  private get isRecovering(): boolean {
    const isRemediating = this.operation.isRecovering === true || this.remedy !== undefined;
    return isRemediating || this.control.goingBack || this.assignment.leftAs === 'unproved';
  }

  succeeded(): Outcome {
    const untested = [...this.untestedAddons, ...(this.proved?.untested ?? [])];
    return {
      result: 'upgraded',
      mending: this.appliedRemedies.remedies.length > 0 ? this.appliedRemedies : undefined,
      untested: untested.length > 0 ? untested : undefined,
    };
  }

  rolledBack(failure?: Failure): Outcome {
    const { proved = { kubeletVersion: this.nodePlan.kubeletFrom }, provedEtcd: etcd } = this;
    const controlPlane = rollsBackControlPlane(this.nodePlan) ? this.nodePlan.controlPlaneFrom : undefined;
    const certificates = stepOf(this.nodePlan, 'install-certificates') && true;
    return { result: 'rolled-back', ...proved, etcd, controlPlane, certificates, failure };
  }

  listen(): void {
    this.control.listen((maxUnavailable) => {
      const { spec } = this.assignment;
      this.assignment = { ...this.assignment, spec: { ...spec, maxUnavailable } };
      return maxUnavailable !== spec.maxUnavailable && this.exposure === 'none';
    });
  }

  /** Publishes the step as the current one, and returns the activities that run under its deadline. */
  begin(step: StepKey & Deadline, summary: string, deadline?: Deadline, spec?: Spec): Activities;
  begin(step: StepKey, summary: string, deadline: Deadline, spec: Spec): Activities;
  begin(
    step: StepKey,
    summary: string,
    deadline = step as Deadline,
    spec = this.assignment.spec,
  ): Activities {
    this.show(step, summary);
    return activitiesFor(spec, deadline, asText(summary), (stepLog) => this.display.noteStepLog(stepLog));
  }

  show(step: StepKey, summary: string): void {
    this.step = step;
    const progress = { step, goingBack: this.control.goingBack, remedy: this.remedy, sinceMs: Date.now() };
    this.display.showStep(progress, summary);
  }

  beginRollback(): void {
    this.control.goingBack = true;
    this.nextRound();
  }

  /** Attributes an error to the step in which it was first seen, even if it is rethrown later. */
  failureFrom(error: unknown): Failure {
    const failure = this.failures.get(error) ?? { step: this.step, ...errorRecordOf(error) };
    this.failures.set(error, failure);
    return failure;
  }

  touch(): void {
    if (this.exposure === 'none') this.exposure = 'touched';
  }

  noteChange(): void {
    this.exposure = 'restarted';
    this.isChanged = true;
  }

  noteInService(): void {
    this.assignment = { ...this.assignment, leftAs: 'serving' };
    this.exposure = 'none';
    this.isChanged = false;
    this.drained = false;
    this.hasUnprovedControlPlane = false;
    this.mayHoldSlot = false;
  }

  noteFailure(id: string | undefined): void {
    if (id !== undefined && !this.appliedRemedies.failures.includes(id))
      this.appliedRemedies.failures.push(id);
  }

  /** Runs a remedy in a new round, because the remedy may repeat jobs that the visit has already run. */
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

  /** Runs a wait that is left out of the measured time per node, such as an approval or a soak. */
  async idling<Result>(wait: () => Promise<Result>): Promise<Result> {
    const sinceMs = Date.now();
    return wait().finally(() => (this.idleMs = (this.idleMs ?? 0) + Date.now() - sinceMs));
  }

  /** Called before the node's first change: stops the visit on an abort, or if the maintenance window is closing. */
  stopIfUnwanted(): void {
    if (this.exposure === 'none') this.control.stopIfRequested(['abort']);
    this.stopIfLate();
  }

  /** Stops an untouched node's visit that no longer fits its window, as after a long wait for a slot. */
  stopIfLate(): void {
    const { startByMs = Infinity } = this.assignment;
    if (this.exposure === 'none' && Date.now() > startByMs)
      throw new CancelledFailure('its maintenance window is closing');
  }

  /** An abort interrupts these steps, unless the node has restarted: the visit must then finish or roll back. */
  abortable<Result>(steps: () => Promise<Result>): Promise<Result> {
    return this.control.unless(this.exposure === 'restarted' ? [] : ['abort'], steps);
  }

  nextRound(): void {
    this.assignment = {
      ...this.assignment,
      round: this.assignment.round + 1,
      isRecovering: this.isRecovering,
    };
  }
}

/** If a step returns an outcome, the visit ends with that outcome. */
export type StepRunner<Own> = (
  node: NodeVisit,
  step: Own,
  files: FileSet,
) => Promise<Outcome | undefined> | Promise<void>;

export type StepRunners<Some extends Step> = {
  [Kind in Some['kind']]: StepRunner<Extract<Some, { kind: Kind }>>;
};

/** For a step that handles only the new files or the node backup: `current` counts as `target`. */
export function newOrOld(files: FileSet): 'target' | 'snapshot' {
  return files === 'snapshot' ? files : 'target';
}
