import {
  CancellationScope,
  condition,
  getExternalWorkflowHandle,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import {
  applyFleetCommand,
  FLEET_VERBS,
  fleetCommandFrom,
  fleetRefusalOf,
  type FleetCommand,
  type Forward,
} from '../../domain/fleet/commands.ts';
import { upgradeIdOf, type Fleet, type StageRules } from '../../domain/fleet/fleet.ts';
import {
  is,
  newProgress,
  notesOn,
  setState,
  triesOf,
  type FleetProgress,
} from '../../domain/fleet/progress.ts';
import { mayStart } from '../../domain/fleet/schedule.ts';
import { isolatedAccess, variablesAmong, withheldFrom } from '../../domain/fleet/secrets.ts';
import { fleetStatusOf, type FleetStatus } from '../../domain/fleet/status.ts';
import {
  MAX_JOURNAL_ENTRIES,
  type Carried,
  type FleetRequest,
  type Verdict,
  type Watched,
} from '../../domain/fleet/workflow.ts';
import { secretsOf } from '../../domain/integrations/integrations.ts';
import type { Plan } from '../../domain/plan/plan.ts';
import { ignoreFailure } from '../activities.ts';
import { handleInOrder, type SignalRow } from '../rollout/signals.ts';
import { fleetActivities } from './activities.ts';
import { planCluster, startUpgrade } from './children.ts';
import { FleetDisplay } from './display.ts';
import { FleetNotifier } from './notifier.ts';

const POLLS_BETWEEN_LOOKS = 2;
const POLLS_BETWEEN_GATES = 20;
/** In a soak, a gate may stay closed this long, so that one lost request halts nothing. */
const SOAK_PATIENCE_MS = 60_000;

/** Carries out the moves of a fleet rollout and records their results. fleet-rollout.ts decides the order. */
export class FleetController {
  readonly fleet: Fleet;
  readonly carried: Carried;
  readonly progress: FleetProgress;

  private readonly display: FleetDisplay;
  private readonly notifier: FleetNotifier;
  private readonly forwards: Forward[] = [];
  private readonly planned: { index: number; plan: Plan }[] = [];
  /** By member index, the number of its latest plan. The result of an earlier one no longer counts. */
  private readonly latestPlans = new Map<number, number>();
  private news = false;

  constructor({ fleet, carried }: FleetRequest) {
    this.fleet = fleet;
    this.carried = carried ?? {
      progress: newProgress(fleet, Date.now()),
      journal: { orders: [], holds: [] },
      offers: {},
      notified: { count: 0, topics: [] },
    };
    this.progress = this.carried.progress;
    this.display = new FleetDisplay(fleet, this.carried);
    this.notifier = new FleetNotifier(fleet, this.carried, () => this.takeNews());
  }

  listen(): void {
    handleInOrder(
      FLEET_VERBS.map((verb): SignalRow => [
        verb,
        (payload) => this.takeCommand(fleetCommandFrom(verb, payload)),
      ]),
    );
    CancellationScope.current().cancelRequested.catch(() =>
      this.takeCommand({ verb: 'abort', by: 'cancellation' }),
    );
    this.publish();
  }

  status(): FleetStatus {
    return fleetStatusOf(this.fleet, this.progress, Date.now());
  }

  publish(): void {
    const status = this.status();
    this.notifier.notify(status);
    this.display.publish(status);
  }

  /** Whether all that the rollout knows is in `carried`. */
  get isQuiet(): boolean {
    return !this.progress.states.includes('planning') && this.forwards.length === 0 && this.notifier.isIdle;
  }

  async finishNotifying(): Promise<void> {
    await condition(() => this.notifier.isIdle);
  }

  /** Passes one command on, or starts one cluster that is planned. False if there is neither. */
  async catchUp(): Promise<boolean> {
    this.news = false;
    const forward = this.forwards.shift();
    const planned = forward ? undefined : this.planned.shift();
    if (forward) await this.forward(forward);
    if (planned) await this.start(planned.index, planned.plan);
    return (forward ?? planned) !== undefined;
  }

  async findWindow({ windows = [] }: StageRules): Promise<void> {
    const window = await fleetActivities('Find the next window').findWindow(windows, Date.now(), 0);
    this.progress.window = window ?? undefined;
  }

  /** False if a gate has stayed closed, or if news came first. */
  async passGates(stage: StageRules, untilMs = 0): Promise<boolean> {
    const { fleet, progress } = this;
    const { gates, name } = stage;
    if (!gates) return true;
    const closed = await this.unlessNews(() =>
      fleetActivities('Check the gates of the stage').watchGates({
        gates,
        variables: { BELAY_FLEET: workflowInfo().workflowId, BELAY_STAGE: name },
        withheldVariables: withheldFrom(variablesAmong(secretsOf({ gates })), fleet),
        intervalMs: POLLS_BETWEEN_GATES * fleet.pollIntervalMs,
        patienceMs: Math.min(fleet.gateDeadlineMs, untilMs > 0 ? SOAK_PATIENCE_MS : Infinity),
        untilMs,
      }),
    );
    if (closed) Object.assign(progress, { closedGate: `${name}: ${closed}`, soakUntilMs: undefined });
    return closed === null;
  }

  /** True once the soak is over. It begins when the gates first pass, and again after a gate has halted it. */
  async soak(stage: StageRules): Promise<boolean> {
    const { progress } = this;
    if (progress.soakUntilMs === undefined) {
      if (!(await this.passGates(stage))) return false;
      if (stage.soakMs === undefined) return true;
      progress.soakUntilMs = Date.now() + stage.soakMs;
      return false;
    }
    if (stage.gates) return this.passGates(stage, progress.soakUntilMs);
    if (Date.now() >= progress.soakUntilMs) return true;
    await this.waitForNews(progress.soakUntilMs);
    return false;
  }

  async beginPlan(index: number): Promise<void> {
    const { fleet, progress } = this;
    const { cluster, work } = fleet.members[index] ?? {};
    if (!cluster || !work) {
      setState(progress, index, 'unchanged');
      return;
    }
    const number = ++progress.plans;
    this.latestPlans.set(index, number);
    setState(progress, index, 'planning');
    this.publish();

    const unserved = await fleetActivities("Start the cluster's worker").serveCluster(
      { cluster, access: isolatedAccess(work, fleet) },
      true,
    );
    if (unserved) this.takeVerdict(index, number, { kind: 'blocked', reasons: [unserved] });
    else void planCluster(fleet, cluster, work, number).then((each) => this.takeVerdict(index, number, each));
  }

  async waitForNews(untilMs?: number): Promise<void> {
    await this.unlessNews(untilMs === undefined ? undefined : () => sleep(Math.max(1, untilMs - Date.now())));
  }

  /** Runs `work` and watches the clusters meanwhile. Undefined if a command, a plan or an upgrade brings news first. */
  private async unlessNews<Result>(work?: () => Promise<Result>): Promise<Result | undefined> {
    const scope = new CancellationScope();
    const intervalMs = POLLS_BETWEEN_LOOKS * this.fleet.pollIntervalMs;
    const result = await scope.run(() =>
      Promise.race([
        condition(() => this.news).then(() => undefined),
        ...(this.watched().size > 0 ? [this.look(intervalMs)] : []),
        ...(work ? [work()] : []),
      ]),
    );
    scope.cancel();
    return this.news ? undefined : result;
  }

  private async look(intervalMs: number | null): Promise<undefined> {
    const { progress } = this;
    const watched = [...this.watched()];
    const seen = await fleetActivities('Watch the clusters').watchClusters(
      watched.map(([, each]) => each),
      intervalMs,
    );
    watched.forEach(([index, { known }], at) => {
      const { state, ...notes } = seen[at] ?? known;
      // A command or a plan may have changed it meanwhile.
      if (progress.states[index] !== known.state) return;
      Object.assign(notesOn(progress, index), { pause: notes.pause, unserved: notes.unserved });
      if (state !== known.state) setState(progress, index, state);
    });
    return undefined;
  }

  private watched(): Map<number, Watched> {
    const { fleet, progress } = this;
    const watched = new Map<number, Watched>();
    fleet.members.forEach((member, index) => {
      const [{ cluster, work }, state = 'waiting'] = [member, progress.states[index]];
      if (!work || (state !== 'planning' && !is('isOpen', state))) return;
      const { pause, unserved } = notesOn(progress, index);
      const upgradeId = state === 'planning' ? undefined : upgradeIdOf(member, triesOf(progress, index));
      const access = isolatedAccess(work, fleet);
      watched.set(index, { cluster, access, upgradeId, known: { state, pause, unserved } });
    });
    return watched;
  }

  /** A plan that cannot start now is dropped, and made again when it can. */
  private async start(index: number, plan: Plan): Promise<void> {
    const { fleet, progress } = this;
    // Another cluster may have halted since the last look.
    if (progress.states.some((state) => is('isOpen', state))) await this.look(null);
    const member = fleet.members[index];
    if (!member?.work || progress.states[index] !== 'planning') return;
    if (!mayStart(progress, index, Date.now())) {
      setState(progress, index, 'waiting');
      return;
    }

    const tries = (notesOn(progress, index).tries = triesOf(progress, index) + 1);
    setState(progress, index, 'running');
    await startUpgrade(fleet, member.work, { ...plan, cluster: member.cluster }, upgradeIdOf(member, tries));
  }

  private async forward({ index, verb, by, reason }: Forward): Promise<void> {
    const member = this.fleet.members[index];
    if (!member) return;
    // The upgrade may have ended meanwhile, which the next look finds.
    await getExternalWorkflowHandle(upgradeIdOf(member, triesOf(this.progress, index)))
      .signal(verb, { by: by ?? 'a signal to the fleet', reason })
      .catch(ignoreFailure);
  }

  private takeVerdict(index: number, number: number, verdict: Verdict): void {
    const { progress, offers } = this.carried;
    if (this.latestPlans.get(index) !== number || progress.states[index] !== 'planning') return;
    if (verdict.kind === 'ready') this.planned.push({ index, plan: verdict.plan });
    else setState(progress, index, verdict.kind, 'reasons' in verdict ? verdict.reasons : undefined);
    offers[index] = verdict.kind === 'unconfirmed' ? verdict.scope : undefined;
    this.takeNews();
  }

  private takeCommand(command: FleetCommand): void {
    const { fleet } = this;
    const { progress, journal, offers } = this.carried;
    const refusal = fleetRefusalOf(command, fleet, progress);
    const receipt = {
      number: (journal.orders.at(-1)?.number ?? 0) + 1,
      atMs: Date.now(),
      ...command,
      refusal,
    };
    journal.orders = [...journal.orders, receipt].slice(-MAX_JOURNAL_ENTRIES);
    if (refusal !== undefined) {
      this.publish();
      return;
    }

    const { forwards, confirmed } = applyFleetCommand(command, fleet, progress, Date.now());
    this.forwards.push(...forwards);
    for (const index of confirmed) {
      const work = fleet.members[index]?.work;
      if (work) work.confirmed = offers[index] ?? work.confirmed;
    }
    this.takeNews();
  }

  private takeNews(): void {
    this.news = true;
    this.publish();
  }
}
