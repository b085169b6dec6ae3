import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import { ActivityCancelledError } from '@temporalio/client';
import { asEvidence } from '../../domain/diagnosis/evidence.ts';
import type { OpenDrivers } from '../../domain/drivers/index.ts';
import { BelayError } from '../../domain/errors.ts';
import { explainLocal } from '../../domain/local-errors.ts';
import { migrateTask } from '../../domain/plan/format-1.ts';
import { HEARTBEAT_TIMEOUT_MS, type Deadline } from '../../domain/spec.ts';
import { fitForHistory, type WithStepLog } from '../../domain/visit/step-log.ts';
import type { ErrorRecord, NodeTask, StepNote, UpgradeTask } from '../../domain/visit/visit.ts';
import { unlessGone } from '../visit/identity.ts';
import { namingPressure } from '../visit/pressure.ts';
import { Attempt } from './attempt.ts';

const HEARTBEAT_INTERVAL_MS = 500;

type Work<Task, Rest extends unknown[], Result> = (
  attempt: Attempt,
  task: Task,
  ...rest: Rest
) => Promise<Result>;

/**
 * Makes an activity of a plain function. A BelayError is a verdict and ends the activity for good; Temporal
 * tries again after anything else, such as a dead worker.
 */
export function activity<Task extends UpgradeTask, Rest extends unknown[], Result>(
  open: OpenDrivers,
  deadline: Deadline,
  work: Work<Task, Rest, Result>,
): (task: Task, ...rest: Rest) => Promise<Result | WithStepLog<Result>> {
  return async (stored, ...rest) => {
    const task = migrateTask(stored);
    const { cancellationSignal, info } = Context.current();
    const attempt: Attempt = new Attempt(
      open,
      task.spec,
      deadline,
      cancellationSignal,
      fence(() => attempt.status),
      (task as Partial<NodeTask>).node,
    );
    const { stepLog } = attempt;
    const { evicted, deleted } = (info.heartbeatDetails ?? {}) as Partial<StepNote>;
    Object.assign(stepLog, { evicted, deleted });
    await attempt.confirmCurrent();
    try {
      const result = await heartbeating(
        () => attempt.status,
        attempt.run(() => withCause(attempt, task, work(attempt, task, ...rest))),
      );
      return (stepLog.evicted ?? stepLog.entries.length) > 0
        ? { result, minutes: fitForHistory(stepLog) }
        : result;
    } catch (error) {
      if (error instanceof CancelledFailure)
        throw new CancelledFailure(error.message, [{}, fitForHistory(stepLog)]);
      const { kind, message, ...details } = errorRecordFrom(error);
      throw ApplicationFailure.nonRetryable(message, kind, details, fitForHistory(stepLog));
    }
  };
}

/** The same work on several nodes at once, each with its own clock. Returns each one's trouble, or null. */
export function batchActivity<Rest extends unknown[]>(
  open: OpenDrivers,
  deadline: Deadline,
  work: Work<NodeTask, Rest, unknown>,
): (
  task: UpgradeTask,
  nodes: Pick<NodeTask, 'node' | 'nodePlan'>[],
  ...rest: Rest
) => Promise<(ErrorRecord | null)[]> {
  return async (task, nodes, ...rest) => {
    await fence(() => undefined)();
    const busy = new Map<string, Attempt>();
    const results = nodes.map(async (member) => {
      const attempt = new Attempt(open, task.spec, deadline, Context.current().cancellationSignal);
      busy.set(member.node.name, attempt);
      try {
        const own = migrateTask({ ...task, ...member });
        await attempt.run(() => withCause(attempt, own, work(attempt, own, ...rest)));
        return null;
      } catch (error) {
        return errorRecordFrom(error);
      } finally {
        busy.delete(member.node.name);
      }
    });
    return heartbeating(() => {
      const [first] = busy;
      const status = first?.[1].status;
      return status?.note ? { ...status, note: `${first?.[0] ?? ''}: ${status.note}` } : status;
    }, Promise.all(results));
  };
}

/** For work that asks neither the cluster nor a node. Every activity has a heartbeat timeout, so it heartbeats too. */
export function plainActivity<Inputs extends unknown[], Result>(
  work: (...inputs: Inputs) => Promise<Result>,
): (...inputs: Inputs) => Promise<Result> {
  return (...inputs) => heartbeating(() => undefined, work(...inputs));
}

function withCause<Result>({ drivers }: Attempt, task: UpgradeTask, work: Promise<Result>): Promise<Result> {
  return unlessGone(drivers, task, namingPressure(drivers, task, work));
}

async function heartbeating<Result>(
  status: () => StepNote | undefined,
  work: Promise<Result>,
): Promise<Result> {
  const context = Context.current();
  const timer = setInterval(() => {
    context.heartbeat(asHeartbeat(status()));
  }, HEARTBEAT_INTERVAL_MS);
  try {
    return await work;
  } finally {
    clearInterval(timer);
  }
}

function asHeartbeat(status: StepNote | undefined): StepNote | undefined {
  return status && { ...status, note: asEvidence(status.note) };
}

/** The worker's own heartbeats fail silently. This one is sent as a client, which is told. */
function fence(status: () => StepNote | undefined): () => Promise<void> {
  const context = Context.current();
  // By wall clocks, which run on while a machine sleeps. A task may have lain in a frozen worker before it began, so
  // the server's time counts too; and that may be ahead of ours.
  const sinceMs = Math.min(Date.now(), context.info.currentAttemptScheduledTimestampMs);
  return async () => {
    if (Date.now() - sinceMs < HEARTBEAT_TIMEOUT_MS / 2) return;
    const { client, info } = context;
    await client
      .withDeadline(Date.now() + HEARTBEAT_TIMEOUT_MS, () =>
        client.activity.heartbeat(info.taskToken, asHeartbeat(status())),
      )
      .catch((error: unknown) => {
        if (!(error instanceof ActivityCancelledError)) throw error;
      });
  };
}

function errorRecordFrom(thrown: unknown): ErrorRecord {
  const error = explainLocal(thrown);
  if (!(error instanceof BelayError)) throw error;
  const { seen, ...explanation } = error.details;
  return {
    // This machine's trouble says nothing of the node, on which a job may still run.
    kind: error === thrown ? error.kind : 'undecided',
    message: asEvidence(error.message),
    seen: seen?.map(asEvidence),
    ...explanation,
  };
}
