import {
  ActivityCancellationType,
  ActivityFailure,
  ApplicationFailure,
  CancelledFailure,
  isCancellation,
  proxyActivities,
  rootCause,
  TemporalFailure,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.ts';
import { isErrorKind, type ErrorDetails } from '../domain/errors.ts';
import { listSome } from '../domain/format.ts';
import {
  deadlineOf,
  HEARTBEAT_TIMEOUT_MS,
  MAX_EXTENSIONS,
  type Deadline,
  type Spec,
} from '../domain/spec.ts';
import { hasStepLog, type StepLog } from '../domain/visit/step-log.ts';
import type { NodeTask, ErrorRecord } from '../domain/visit/visit.ts';
import { asText } from './web-ui.ts';

/** Longer than an attempt may overrun its deadline, so the attempt reports its error before Temporal times out. */
const SLACK_MS = 3 * 60_000;

/**
 * Temporal's timeouts only detect a dead Temporal worker or a hung call, and cause another attempt. There is no
 * schedule-to-close timeout: it could expire while no Temporal worker runs, and fail a node that nothing checked.
 */
export function activitiesFor(
  spec: Spec,
  deadline: Deadline,
  summary: string,
  onStepLog?: (stepLog: StepLog) => void,
): Activities {
  // Any step may extend its deadline, up to MAX_EXTENSIONS times its length.
  const longestMs = deadlineOf(spec, deadline) * MAX_EXTENSIONS;
  const activities = proxyActivities({
    summary,
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    startToCloseTimeout: longestMs + spec.deadlinesMs.unreachable + SLACK_MS,
    retry: { initialInterval: '1s', backoffCoefficient: 1, maximumAttempts: 30 },
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
  const call = async (name: string, inputs: unknown[]): Promise<unknown> => {
    try {
      const answer: unknown = await activities[name]?.(...inputs);
      if (!hasStepLog(answer)) return answer;
      onStepLog?.(answer.minutes);
      return answer.result;
    } catch (error) {
      const cause = error instanceof ActivityFailure ? error.cause : undefined;
      const hasDetails = cause instanceof ApplicationFailure || cause instanceof CancelledFailure;
      const stepLog = hasDetails ? (cause.details?.[1] as StepLog | undefined) : undefined;
      if (stepLog) onStepLog?.(stepLog);
      throw error;
    }
  };
  return new Proxy({} as Activities, {
    get:
      (_, name: string) =>
      (...inputs: unknown[]) =>
        call(name, inputs),
  });
}

/** Rethrows anything but an activity failure or a cancel: that is a bug, and Temporal retries until it is fixed. */
export function errorRecordOf(error: unknown): ErrorRecord {
  if (isCancellation(error)) return { kind: 'blocked', message: 'it was told to stop' };
  if (!(error instanceof ActivityFailure)) throw error;
  const { cause } = error;
  if (cause instanceof ApplicationFailure && isErrorKind(cause.type)) {
    const [details] = (cause.details ?? []) as ErrorDetails[];
    return { kind: cause.type, message: cause.message, ...details };
  }
  return {
    kind: 'undecided',
    message: `no attempt finished: ${rootCause(error) ?? error.message}`,
    remedy: "see the worker's log",
  };
}

/** For calls whose failure does not matter. A bug in the workflow's code is still thrown. */
export function ignoreFailure(error: unknown): undefined {
  if (!(error instanceof TemporalFailure)) throw error;
}

/** Runs a batch activity. If the whole activity fails, every node in the batch gets that error. */
export async function forEach(
  visits: Pick<NodeTask, 'node' | 'nodePlan'>[],
  run: (nodes: Pick<NodeTask, 'node' | 'nodePlan'>[], names: string) => Promise<(ErrorRecord | null)[]>,
): Promise<(ErrorRecord | null)[]> {
  const nodes = visits.map(({ node, nodePlan }) => ({ node, nodePlan }));
  const names = asText(listSome(visits.map(({ node }) => node.name))).slice(0, 300);
  return run(nodes, names).catch((error: unknown) => visits.map(() => errorRecordOf(error)));
}
