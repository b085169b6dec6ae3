import { setTimeout as sleep } from 'node:timers/promises';
import type { OpenDrivers, Drivers } from '../../domain/drivers/index.ts';
import { BelayError, isOutage, type ErrorKind } from '../../domain/errors.ts';
import type { NodeRef } from '../../domain/facts/cluster.ts';
import { formatDuration } from '../../domain/format.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import { deadlineOf, MAX_EXTENSIONS, type Deadline, type Spec } from '../../domain/spec.ts';
import type { StepLogEntry, StepLog } from '../../domain/visit/step-log.ts';
import type { StepNote } from '../../domain/visit/visit.ts';

/** How long past its deadline a single call, such as an upload, may go on. */
const OVERRUN_MS = 90_000;
/** A dead connection is detected within this time. Any longer silence was work, such as an upload, not an outage. */
const LONGEST_SILENCE_MS = 90_000;
const WATCHDOG_INTERVAL_MS = 1000;

/**
 * One attempt at one step, and its clock. The clock starts with the attempt and stops during outages, so neither a dead
 * Temporal worker nor an unreachable API server uses up a node's deadline.
 */
export class Attempt {
  readonly drivers: Drivers;
  readonly stepLog: StepLog = { entries: [] };
  private readonly signal: AbortSignal;
  private readonly overrun = new AbortController();
  private readonly limitMs: number;
  private readonly startedAt = performance.now();
  private endsAt: number;
  private lastAnswerAt = performance.now();
  private lookBeganAt = 0;
  private outageMs = 0;
  private slowness = 1;
  private doing = '';

  constructor(
    open: OpenDrivers,
    private readonly spec: Spec,
    deadline: Deadline,
    cancelled: AbortSignal,
    /**
     * Throws if Temporal has given the step to another attempt, as after this Temporal worker was frozen or cut off.
     * Call it before changing the cluster. Jobs do not need it: a node refuses a job of an earlier round.
     */
    readonly confirmCurrent: () => Promise<void> = () => Promise.resolve(),
    /** The node that the step may fail. A slow node gets a longer deadline. */
    private readonly node?: NodeRef,
  ) {
    this.signal = AbortSignal.any([cancelled, this.overrun.signal]);
    this.drivers = open(this.signal);
    this.limitMs = deadlineOf(spec, deadline);
    this.endsAt = performance.now() + this.limitMs;
  }

  /** Runs the work, and after an outage runs it again from the top. All work here is safe to repeat. */
  async run<Result>(work: (attempt: Attempt) => Promise<Result>): Promise<Result> {
    const watchdog = setInterval(() => this.cutOffIfOverrun(), WATCHDOG_INTERVAL_MS);
    try {
      for (;;) {
        try {
          return await work(this);
        } catch (error) {
          this.signal.throwIfAborted();
          if (!isOutage(error)) throw error;
          await this.sitOut(error);
        }
      }
    } finally {
      clearInterval(watchdog);
    }
  }

  /** Repeats `look` until it finds no problem. Only a look that began after the deadline can fail the step. */
  async until(kind: ErrorKind, look: () => Promise<Problem | undefined>, graceMs = 0): Promise<void> {
    for (;;) {
      if (kind === 'node-failed' && this.leftMs <= 0) await this.allowForSlowness();
      this.lookBeganAt = performance.now();
      const wasOverdue = this.leftMs + graceMs <= 0;
      const problem = await look();
      if (!problem) return;
      const { message, ...details } = problem;
      if (wasOverdue && this.leftMs <= 0) {
        const waited = formatDuration(this.slowness * this.limitMs);
        throw new BelayError(kind, `${message} (gave up after ${waited})`, details);
      }
      this.note(message);
      await this.pause(this.spec.pollIntervalMs);
    }
  }

  /** Sets the progress note that the CLI and the Web UI show. */
  note(doing: string): void {
    this.doing = doing;
    this.lastAnswerAt = performance.now();
  }

  /** Adds an entry to the step log, replacing any earlier entry with the same `what`. */
  record(entry: StepLogEntry): void {
    this.stepLog.entries = [...this.stepLog.entries.filter(({ what }) => what !== entry.what), entry];
  }

  /** Restarts the deadline of a wait that is making progress. MAX_EXTENSIONS caps the total. */
  restartClock(): void {
    this.endAt(performance.now() + this.slowness * this.limitMs);
  }

  get status(): StepNote {
    const { evicted, deleted } = this.stepLog;
    return { note: this.doing, leftMs: Math.max(0, Math.round(this.leftMs)), evicted, deleted };
  }

  private get leftMs(): number {
    return this.endsAt - performance.now();
  }

  private endAt(time: number): void {
    this.endsAt = Math.min(time, this.startedAt + this.outageMs + MAX_EXTENSIONS * this.limitMs);
  }

  /** Multiplies a slow node's deadline before it fails the node. A node too slow to check counts as an outage. */
  private async allowForSlowness(): Promise<void> {
    const slowness = (this.node && (await this.drivers.host(this.node).machine.slowness?.())) ?? 1;
    if (slowness <= this.slowness) return;
    this.endAt(this.endsAt + (slowness - this.slowness) * this.limitMs);
    this.slowness = slowness;
  }

  private async sitOut(outage: BelayError): Promise<void> {
    const timeoutMs = this.spec.deadlinesMs.unreachable;
    if (this.outageMs >= timeoutMs) {
      throw new BelayError(
        outage.kind,
        `${outage.message} (gave up after ${formatDuration(timeoutMs)})`,
        outage.details,
      );
    }
    this.doing = `waiting: ${outage.message}`;
    await this.pause(2 * this.spec.pollIntervalMs);
    const lostMs = Math.min(performance.now() - this.lastAnswerAt, LONGEST_SILENCE_MS);
    this.outageMs += lostMs;
    this.endsAt += lostMs;
    this.lastAnswerAt = performance.now();
  }

  async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  private cutOffIfOverrun(): void {
    // The last look may begin after the deadline and wait long on a hung service, so count from the look's start.
    if (performance.now() - Math.max(this.endsAt, this.lookBeganAt) < this.slowness * OVERRUN_MS) return;
    const message = `not finished after ${formatDuration(this.limitMs)}${this.doing && `: ${this.doing}`}`;
    this.overrun.abort(new BelayError('undecided', message, { remedy: 'raise this deadline in belay.yaml' }));
  }
}
