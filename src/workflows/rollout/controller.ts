import {
  CancellationScope,
  condition,
  defineQuery,
  ParentClosePolicy,
  patched,
  setHandler,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { acceptedLoss, type AcceptedLoss } from '../../domain/drain/empty-dirs.ts';
import { OPERATIONS, type Goal } from '../../domain/operations/index.ts';
import { describeChanges, withControlPlaneRollback } from '../../domain/plan/node-plan.ts';
import { visitsOf, type Visit } from '../../domain/plan/plan.ts';
import {
  clusterStepsOf,
  type ClusterStep,
  type ClusterStepContext,
} from '../../domain/rollout/cluster-steps.ts';
import {
  applyCommand,
  commandFromSignal,
  NODE_VERBS,
  UPGRADE_VERBS,
  type OperatorCommand,
} from '../../domain/rollout/commands.ts';
import { describeOrigin } from '../../domain/rollout/orders.ts';
import { unpack } from '../../domain/rollout/packing.ts';
import {
  isEnding,
  leftAs,
  newRollout,
  passOver,
  recordReport,
  recordStaging,
  recordStart,
  replaceCanaries,
  visitsInFlight,
  type Rollout,
} from '../../domain/rollout/rollout.ts';
import { latestStartMs, mayBePostponed } from '../../domain/rollout/schedule.ts';
import { rollBackAfter } from '../../domain/rollout/soak.ts';
import { statusOf, type Status } from '../../domain/rollout/status.ts';
import {
  IN_FLIGHT_QUERY,
  WORKFLOW_TYPES,
  type UpgradeMemo,
  type UpgradeRequest,
} from '../../domain/rollout/workflow.ts';
import type { Assignment, Report, UpgradeTask } from '../../domain/visit/visit.ts';
import { activitiesFor, errorRecordOf, forEach, ignoreFailure } from '../activities.ts';
import { Notifier } from '../integrations/notification.ts';
import { acceptedLossQuery, askSignal, reportSignal, statusQuery, warnSignal } from '../messages.ts';
import { asText, searchAttribute } from '../web-ui.ts';
import { longestAtWork, MAX_NODES_SHOWN, UpgradeDisplay } from './display.ts';
import { handleInOrder, type SignalRow } from './signals.ts';
import { VisitSignaller } from './visit-signaller.ts';

/** How often the controller checks each running visit: its step, and whether its workflow is still open. */
const LOOK_EVERY_MS = 10_000;
const LOOK_WHILE_IDLE_MS = 30_000;
/** Added to the length asked for, so a maintenance window is still long enough when the visit starts. */
const MARGIN_MS = 5000;

const OWN_USE = { description: "For belay's own use" };

/** Carries out the moves of a rollout and records their results. cluster-upgrade.ts decides the order. */
export class RolloutController {
  readonly visits: Visit[];
  readonly clusterSteps: ClusterStep[];
  readonly rollout: Rollout;

  readonly task: UpgradeTask;
  private readonly display: UpgradeDisplay;
  private readonly notifier: Notifier;
  private news = false;
  private lookedAtMs = Date.now();
  private reportedAtMs = 0;
  private staging?: CancellationScope;
  private interruptible?: CancellationScope;
  private readonly signaller: VisitSignaller;

  constructor(private readonly request: UpgradeRequest) {
    this.visits = visitsOf(request.plan);
    this.clusterSteps = clusterStepsOf(request.plan);
    this.rollout = request.rollout ? unpack(request.rollout) : newRollout(this.visits.length);
    this.task = { upgradeId: workflowInfo().workflowId, spec: request.spec };
    // The plan may have grown since the last run.
    while (this.rollout.states.length < this.visits.length) this.rollout.states.push('unstaged');
    const { spec, plan } = request;
    this.signaller = new VisitSignaller(
      this.rollout,
      spec.soakMs !== undefined || 'workloads' in spec.deadlinesMs,
    );
    this.display = new UpgradeDisplay(this.visits, this.rollout);
    this.notifier = new Notifier(this.task, plan, request);
  }

  listen(): void {
    setHandler(statusQuery, () => this.status(), {
      description: 'The state of the operation and of each node',
    });
    const { upgrade: header } = (workflowInfo().memo ?? {}) as Partial<UpgradeMemo>;
    const accepted = (): AcceptedLoss => acceptedLoss(this.request.plan, this.rollout.acceptedLosses, header);
    setHandler(acceptedLossQuery, accepted, OWN_USE);
    setHandler(defineQuery<string[]>(IN_FLIGHT_QUERY), () => this.nodesInFlight(), OWN_USE);
    handleInOrder([
      [reportSignal.name, (report) => this.takeReport(report as Report), OWN_USE],
      [askSignal.name, (asker) => this.takeRequest(asker as Report), OWN_USE],
      [warnSignal.name, (sender) => this.takeWarning(sender as Report), OWN_USE],
      ...[...UPGRADE_VERBS, ...NODE_VERBS].map((verb): SignalRow => [
        verb,
        (payload) => this.takeCommand(commandFromSignal(verb, payload)),
      ]),
    ]);
    CancellationScope.current().cancelRequested.catch(() =>
      this.takeCommand({ verb: 'abort', by: 'cancellation' }),
    );
    this.publish();
  }

  status(): Status {
    return statusOf(this.visits, this.rollout, this.request.spec.maxUnavailable, Date.now());
  }

  get clusterStepContext(): ClusterStepContext {
    const { task, visits, rollout, request } = this;
    const untilCommand = async <Result>(work: () => Promise<Result>): Promise<Result | undefined> => {
      const scope = (this.interruptible = new CancellationScope());
      const result = await scope.run(work).catch(ignoreFailure);
      this.interruptible = undefined;
      return scope.consideredCancelled ? undefined : result;
    };
    return { task, plan: request.plan, visits, rollout, publish: () => this.publish(), untilCommand };
  }

  async claimCluster(): Promise<void> {
    const { plan, spec, startedBy, takeOverFrom } = this.request;
    const activities = activitiesFor(spec, 'gate', "Take the cluster's Lease");
    try {
      const claim = { ...this.task, to: plan.to, startedBy, takeOverFrom };
      if (OPERATIONS[plan.purpose].worksWithoutApi) await activities.claimIfAble(claim);
      else if (!plan.isApiDown) await activities.claimCluster(claim);
      this.rollout.stage = 'rolling';
    } catch (error) {
      this.rollout.lost = errorRecordOf(error).message;
      this.rollout.stage = 'ended';
    }
  }

  async stage(visits: Visit[]): Promise<void> {
    // Skip a visit that `leavesKubelet`: the node's later visit stages the same files, and the two would collide.
    const distinct = visits.filter(({ nodePlan }) => !nodePlan.leavesKubelet);
    const scope = (this.staging = new CancellationScope());
    const failures = await scope.run(() =>
      forEach(distinct, (nodes, names) =>
        activitiesFor(this.task.spec, 'stage', `Stage ${names}`).stageNodes(this.task, nodes),
      ),
    );
    if (scope.consideredCancelled) return;
    visits.forEach((visit) => {
      const failure = failures[distinct.indexOf(visit)];
      recordStaging(this.rollout, visit.index, failure ? { step: 'stage', ...failure } : undefined);
      this.passOver(visit);
    });
  }

  async start(visit: Visit, goal: Goal): Promise<void> {
    const { index, node, scheduling } = visit;
    const nodePlan = this.rollout.rollsBackControlPlane
      ? withControlPlaneRollback(visit.nodePlan)
      : visit.nodePlan;
    const { plan } = this.request;
    const left = leftAs(this.rollout, index) ?? 'serving';
    const { followsPolicy = false } = OPERATIONS[goal];
    const defers = followsPolicy && this.task.spec.drain.whenBlocked === 'defer';
    const mayDefer = defers && mayBePostponed(this.visits, this.rollout, visit);
    const last = this.rollout.records[index]?.outcome;
    const isOneOfMany = this.rollout.rollsBackAll;
    const inFlight = recordStart(this.rollout, this.task.upgradeId, visit, goal, Date.now());
    const { workflowId, round } = inFlight;
    const spec = {
      ...this.task.spec,
      maxUnavailable: this.rollout.maxUnavailable ?? this.task.spec.maxUnavailable,
    };
    const changes = goal === 'rollback' ? 'back to its backup' : describeChanges(nodePlan).join(', ');
    const startByMs = followsPolicy ? latestStartMs(this.rollout, visit) : undefined;
    const assignment: Assignment = {
      ...this.task,
      spec,
      node,
      nodePlan,
      scheduling,
      index,
      round,
      origin: describeOrigin(this.request, this.rollout, node.name),
      leftAs: left,
      startByMs,
      mayDefer,
      isOneOfMany,
      departure: last?.result === 'failed' ? last.departure : undefined,
      keepsJournal: true,
      warnsEarly: true,
    };

    this.signaller.noteStart(inFlight);
    this.signaller.starting = workflowId;
    // If the child fails to start, reportsOfClosedVisits finds that later.
    await startChild(WORKFLOW_TYPES[goal], {
      workflowId,
      args: [assignment],
      parentClosePolicy: ParentClosePolicy.ABANDON,
      staticSummary: asText(`${node.name}: ${changes}`).slice(0, 300),
      typedSearchAttributes: [
        searchAttribute('cluster', plan.cluster.name),
        searchAttribute('upgrade', this.task.upgradeId),
        searchAttribute('node', node.name),
        searchAttribute('state', 'running'),
      ],
    }).catch(ignoreFailure);
    this.signaller.starting = undefined;
  }

  async findWindow(lengthMs: number): Promise<void> {
    const { spec } = this.task;
    const activities = activitiesFor(spec, 'cleanup', 'Find the next maintenance window');
    const window = await activities
      .findWindow(spec.windows ?? [], Date.now(), lengthMs + MARGIN_MS)
      .catch(ignoreFailure);
    if (window === null) Object.assign(this.rollout, { window: 'none', paused: true });
    else this.rollout.window = window;
  }

  /** Picks a candidate that the PodDisruptionBudgets allow. If they cannot be read, nodes go one at a time. */
  async consultBudgets(candidates: Visit[], active: Visit[]): Promise<void> {
    const names = (visits: Visit[]): string[] => visits.map(({ node }) => node.name);
    const activities = activitiesFor(
      this.task.spec,
      'cleanup',
      'Choose a node that the disruption budgets can spare',
    );
    this.news = false;
    const answer = await activities
      .chooseCompany(this.task, names(candidates), names(active))
      .catch((error: unknown) => `the budgets cannot be read: ${errorRecordOf(error).message}`);
    // A visit that ended meanwhile may have made room, so drop a refusal and ask again. A chosen node stays valid.
    this.rollout.cleared =
      typeof answer === 'number' ? candidates[answer]?.index : this.hasNews() ? undefined : answer;
  }

  async waitForNews(forApprovalOf: Visit | undefined, untilMs: number | undefined): Promise<void> {
    const { rollout } = this;
    this.news = false;
    rollout.unapproved = forApprovalOf?.index;
    rollout.awaitsWindow = untilMs !== undefined || undefined;
    if (forApprovalOf ?? untilMs) this.publish();

    const inFlight = visitsInFlight(rollout);
    const isIdle = inFlight.every(({ approval }) => approval === 'wanted');
    const lookAtMs = this.lookedAtMs + (isIdle ? LOOK_WHILE_IDLE_MS : LOOK_EVERY_MS);
    const waitMs = Math.min(inFlight.length > 0 ? lookAtMs : Infinity, untilMs ?? Infinity) - Date.now();
    if (waitMs === Infinity) return condition(() => this.news);
    if (!(await condition(() => this.news, Math.max(1, waitMs))) && inFlight.length > 0)
      await this.lookAtVisits();
  }

  /** Publishes the rollout's state to webhooks, the CLI and the Web UI, and signals the visits that must stop. */
  publish(): void {
    replaceCanaries(this.visits, this.rollout);
    this.notifier.notify(this.visits, this.rollout);
    this.display.publish();
    if (isEnding(this.rollout)) this.staging?.cancel();
    this.signaller.sendUpdates(Date.now());
  }

  async finishSignalling(): Promise<void> {
    await this.signaller.finish();
    await this.notifier.finish();
  }

  /** Waits until the last notice has started. Signals to visits no longer matter at this point. */
  async finishNotifying(): Promise<void> {
    await this.notifier.finish();
  }

  /** While visits keep reporting, only the oldest are checked: a lost visit soon becomes one of the oldest. */
  private async lookAtVisits(): Promise<void> {
    const { rollout } = this;
    const oldest = longestAtWork(rollout);
    const others = visitsInFlight(rollout).filter(({ round }) => round > (oldest.at(-1)?.round ?? 0));
    const isSilent = Date.now() - this.reportedAtMs >= LOOK_WHILE_IDLE_MS;
    // A PodDisruptionBudget can recover without any visit reporting, so ask again.
    rollout.cleared = undefined;
    const news = await activitiesFor(this.task.spec, 'cleanup', 'Check the nodes in progress')
      .reportsOfClosedVisits(isSilent ? [...oldest, ...others] : oldest, MAX_NODES_SHOWN)
      .catch(ignoreFailure);
    this.lookedAtMs = Date.now();
    this.display.showLiveProgress((news ?? []).filter((each) => !('outcome' in each)));
    for (const each of news ?? []) if ('outcome' in each) this.takeReport(each);
  }

  private nodesInFlight(): string[] {
    return visitsInFlight(this.rollout).flatMap(({ index }) => this.visits[index]?.node.name ?? []);
  }

  private hasNews(): boolean {
    return this.news;
  }

  private passOver(visit: Visit): void {
    passOver(this.rollout, visit, this.visits.at(-1)?.leg, this.task.spec.maxFailures);
  }

  private takeRequest({ index, round }: Pick<Report, 'index' | 'round'>): void {
    const inFlight = this.rollout.records[index]?.inFlight;
    if (inFlight?.round === round) inFlight.approval ??= 'wanted';
    this.publish();
  }

  private takeWarning({ index, round }: Pick<Report, 'index' | 'round'>): void {
    const inFlight = this.rollout.records[index]?.inFlight;
    if (inFlight?.round === round) inFlight.isFailing = true;
    this.publish();
  }

  private takeCommand(command: OperatorCommand): void {
    const retriesOneVisit = command.verb === 'retry' && !patched('retry-every-halted-visit');
    applyCommand(command, this.visits, this.rollout, { ...this.task.spec, retriesOneVisit });
    this.news = true;
    if (!this.rollout.orders.at(-1)?.refusal) this.interruptible?.cancel();
    this.publish();
  }

  private takeReport(report: Report): void {
    const visit = this.visits[report.index];
    this.reportedAtMs = Date.now();
    const goal = this.rollout.records[report.index]?.inFlight?.goal;
    if (
      visit &&
      recordReport(this.rollout, visit, report, Date.now()) &&
      goal &&
      OPERATIONS[goal].followsPolicy
    ) {
      this.passOver(visit);
      rollBackAfter(report.outcome, visit, this.visits, this.rollout);
    }
    this.news = true;
    this.publish();
  }
}
