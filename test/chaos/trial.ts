// One upgrade of one simulated cluster, with its faults and an operator who answers every halt.
import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { planMaintenance } from '../../src/activities/operations/maintenance/plan.ts';
import { planUpgrade } from '../../src/activities/operations/upgrade/plan.ts';
import { BelayError } from '../../src/domain/errors.ts';
import { visitsOf } from '../../src/domain/plan/plan.ts';
import { unpack } from '../../src/domain/rollout/packing.ts';
import { statusOf } from '../../src/domain/rollout/status.ts';
import { HISTORY_FORMAT, WORKFLOW_TYPES } from '../../src/domain/rollout/workflow.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';
import { simulatedDrivers } from '../../src/simulator/drivers.ts';
import { Site } from '../../src/simulator/site.ts';
import type { Arena } from './arena.ts';
import { Broken, Checkers } from './checkers.ts';
import { FaultInjector } from './fault-injector.ts';
import { MAINTENANCE, type InjectedFault, type Story } from './faults.ts';
import { TASK_QUEUE, type Question } from './wire.ts';
import { Workload } from './workload.ts';

const [FROM, TO] = ['1.33.4', '1.34.3'];
/** With no harm and no news for this long, it is stuck. */
const STUCK_MS = 150_000;
const MAX_HALTS = 25;
const SHORT_DEADLINES = {
  gate: 5000,
  stopKubelet: 5000,
  startKubelet: 5000,
  swapRuntime: 5000,
  drain: 3000,
  prove: 4000,
  mend: 4000,
  workloads: 3000,
  unreachable: 5000,
  cleanup: 5000,
  certificates: 5000,
  reboot: 10_000,
};

export class Trial {
  readonly site: Site;
  readonly workload: Workload;
  readonly checkers: Checkers;
  /** All that happened, for whoever looks into a failure. */
  readonly log: string[] = [];
  /** Kills the worker as each activity ends, before Temporal has its result. */
  killsAtEveryBoundary = false;
  readonly injector: FaultInjector;

  private readonly drivers;
  private request;
  private broken?: Error;
  private readonly startedAtMs = Date.now();
  private newsAtMs = Date.now();
  private commandsSent = 0;
  private readonly waiting: InjectedFault[];
  /** By workflow and activity. */
  private readonly activities = new Map<
    string,
    { number: number; type: string; ofType: number; calls: number; hasEnded?: boolean }
  >();

  constructor(
    readonly arena: Arena,
    readonly id: string,
    private readonly story: Story,
  ) {
    const { controlPlanes, workers, maxUnavailable, faults } = story;
    const runtime = { name: 'containerd', version: '1.7.24' } as const;
    this.site = new Site({ controlPlanes, workers, version: FROM, runtime, beatMs: 30 });
    for (const machine of this.site.machines.values()) machine.updates = [['linux-image', '2']];
    this.drivers = simulatedDrivers(this.site)(new AbortController().signal);
    this.workload = new Workload(this.site);
    this.workload.serve(this.drivers.cluster);
    this.checkers = Object.assign(new Checkers(this.site, this.workload, story.operation ? FROM : TO), {
      maxUnavailable,
      operation: story.operation,
    });
    this.injector = new FaultInjector(this);
    this.waiting = [...faults];
  }

  /** Returns the state in which the upgrade ended. Throws where a promise is broken. */
  async run() {
    const { maxUnavailable, changesRuntime, operation } = this.story;
    const spec = {
      ...DEFAULT_SPEC,
      to: TO,
      runtime: changesRuntime ? { version: '2.3.5' } : {},
      ...(operation && { to: undefined, runtime: {}, ...MAINTENANCE[operation] }),
      maxUnavailable,
      pollIntervalMs: 100,
      settleMs: 0,
      deadlinesMs: { ...DEFAULT_SPEC.deadlinesMs, ...SHORT_DEADLINES },
    };
    const look = operation ? planMaintenance : planUpgrade;
    const { plan } = await look(this.drivers, spec, { takeOver: false, onProgress: () => undefined });
    this.request = { format: HISTORY_FORMAT, plan, spec, startedBy: 'chaos' };
    await this.start(this.id);
    try {
      return await this.operate();
    } finally {
      this.broken ??= new Error('the trial is over');
    }
  }

  async start(workflowId: string) {
    this.arena.answerers.set(workflowId, (question, worker) => this.answer(question, worker));
    const options = {
      workflowId,
      taskQueue: TASK_QUEUE,
      args: [this.request],
      workflowIdConflictPolicy: 'USE_EXISTING',
    } as const;
    await this.arena.patiently((client) => client.workflow.start(WORKFLOW_TYPES.cluster, options));
  }

  async command(verb: string, payload?: unknown) {
    this.note(`command: ${verb} ${JSON.stringify(payload) ?? ''}`);
    this.checkers.isHalted = false;
    this.commandsSent += 1;
    await this.arena
      .patiently((client) => client.workflow.getHandle(this.id).signal(verb, payload))
      .catch((error) => this.note(`which came too late: ${error.message}`));
  }

  note(line: string) {
    this.newsAtMs = Date.now();
    this.log.push(`${((Date.now() - this.startedAtMs) / 1000).toFixed(2)} ${line}`);
  }

  private async operate() {
    const visits = visitsOf(this.request.plan);
    for (let halts = 0; ; await sleep(500)) {
      const { memo, status: run } = await this.arena.patiently((client) =>
        client.workflow.getHandle(this.id).describe(),
      );
      if (this.broken) throw this.broken;
      if (Date.now() - Math.max(this.newsAtMs, this.arena.harmedUntilMs) > STUCK_MS)
        throw new Broken(
          'an end',
          `nothing has happened for ${STUCK_MS / 1000} s. ${this.arena.faults.at(-1) ?? ''}`,
        );
      if (!memo?.progress) continue;

      const rollout = unpack(memo.progress.rollout);
      for (const [index, record] of Object.entries(rollout.records))
        this.checkers.noteOutcome(visits[index].node.name, record);
      const status = statusOf(visits, rollout, 1, Date.now());
      if (!['RUNNING', 'CONTINUED_AS_NEW'].includes(run.name)) return this.conclude(status);
      const hasTakenAll = (rollout.orders.at(-1)?.number ?? 0) >= this.commandsSent;
      if (!hasTakenAll || !['halted', 'paused'].includes(status.state)) continue;
      if (++halts > MAX_HALTS) throw new Broken('an end', `it keeps halting: ${status.reason}`);
      await this.answerHalt(status);
    }
  }

  private async answerHalt({ state, nodes }) {
    const failed = nodes.filter((node) => ['failed', 'rolled-back'].includes(node.state));
    for (const { name, outcome } of failed) this.note(`halted: ${name}: ${JSON.stringify(outcome)}`);
    this.checkers.atHalt();
    this.checkers.isHalted = true;
    await sleep(500);
    this.injector.healAll();
    if (state === 'paused') await this.command('resume');
    for (const { name } of failed) await this.command('retry', name);
    // A skipped node that stays cordoned uses maxUnavailable up.
    const isInTheWay = (node) => node.state === 'skipped' && this.site.machine(node.name).mark;
    for (const { name } of nodes.filter(isInTheWay)) await this.command('retry', name);
  }

  /** A worker that wakes from a freeze may still have something to say. */
  private async conclude(status) {
    await sleep(Math.max(0, this.injector.frozenUntilMs + 2000 - Date.now()));
    if (this.broken) throw this.broken;
    this.note(`ended as ${status.state}: ${status.reason}; ${status.remains.join('; ')}`);
    this.checkers.atEnd(status);
    return status.state;
  }

  private async answer(question: Question, worker: ChildProcess) {
    const { asker, method } = question;
    if (this.broken) throw new BelayError('superseded', this.broken.message);
    // Those of the cluster workflow's glances come by the clock, and would make a seed's story less sure.
    if (asker.activityType === 'reportsOfClosedVisits') return undefined;
    const key = `${asker.workflowId} ${asker.activityId}`;
    const type = asker.activityType;
    const ofType = [...this.activities.values()].filter((each) => each.type === type).length + 1;
    const activity = this.activities.get(key) ?? { number: this.activities.size + 1, type, ofType, calls: 0 };
    this.activities.set(key, activity);
    if (method === 'begin') this.note(`${asker.activityType} of ${asker.workflowId} on worker ${worker.pid}`);
    if (method === 'end' && this.killsAtEveryBoundary && !activity.hasEnded) {
      activity.hasEnded = true;
      this.waiting.push({ kind: 'worker killed', activity: activity.number, call: 0, ms: 0 });
    }

    const call = method === 'end' ? Infinity : activity.calls++;
    const isNow = (each: InjectedFault) =>
      each.of ? each.of === type && each.activity === activity.ofType : each.activity === activity.number;
    const due = this.waiting.filter((each) => isNow(each) && each.call <= call);
    for (const fault of due) this.waiting.splice(this.waiting.indexOf(fault), 1);
    const spoilers = due.map((fault) => this.injector.strike(fault, question, worker));
    if (method === 'begin') this.checkers.atBegin(question);
    const result = method === 'begin' || method === 'end' ? undefined : await this.call(question);
    for (const spoil of spoilers) spoil?.();
    this.injector.afterCall(question);
    return result;
  }

  /** One at a time, so that each change is known by its call. */
  private calls: Promise<unknown> = Promise.resolve();

  private call(question: Question) {
    const called = this.calls.then(async () => {
      const { method, node, inputs } = question;
      const [first, ...path] = method.split('.');
      const target = path.reduce(
        (part, name) => part[name],
        node ? this.drivers.host({ name: node }) : this.drivers[first],
      );
      this.workload.schedule();
      const before = this.checkers.beforeCall();
      const known = this.site.changes.length;
      const result = await target(...inputs);
      const changes = this.site.changes.slice(known);
      for (const change of changes) this.note(`  ${change}`);
      try {
        this.checkers.afterCall(question, result, changes, before);
      } catch (error) {
        this.broken ??= error;
      }
      return result;
    });
    this.calls = called.catch(() => undefined);
    return called;
  }
}
