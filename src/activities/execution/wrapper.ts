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
import { namingChanges } from '../visit/changes.ts';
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
 * Wraps a plain function as an activity. A BelayError fails the activity with no retry. Temporal retries after anything
 * else, such as a dead Temporal worker.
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

/** Runs the same work on several nodes at once, each with its own clock. Returns each node's error, or null. */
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

/** For work that calls neither the cluster nor a node. It still heartbeats: every activity has a heartbeat timeout. */
export function plainActivity<Inputs extends unknown[], Result>(
  work: (...inputs: Inputs) => Promise<Result>,
): (...inputs: Inputs) => Promise<Result> {
  return (...inputs) => heartbeating(() => undefined, work(...inputs));
}

function withCause<Result>({ drivers }: Attempt, task: UpgradeTask, work: Promise<Result>): Promise<Result> {
  return unlessGone(drivers, task, namingPressure(drivers, task, namingChanges(drivers, task, work)));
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

/** Heartbeats through the client, which throws if the attempt is stale. The SDK's usual heartbeats fail silently. */
function fence(status: () => StepNote | undefined): () => Promise<void> {
  const context = Context.current();
  // Wall clocks, because they keep running while a machine sleeps. The task may have waited in a frozen Temporal
  // worker, so count from the server's schedule time, unless the server's clock is ahead of the local one.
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
    // An error on the Temporal worker's machine says nothing about the node, where a job may still be running.
    kind: error === thrown ? error.kind : 'undecided',
    message: asEvidence(error.message),
    seen: seen?.map(asEvidence),
    ...explanation,
  };
}
