/** What one activity did, for `belay logs`. It stays in the history of the visit's workflow. */
import { asEvidence, linesWithoutPrivateKeys } from '../diagnosis/redaction.ts';
import type { JobState } from '../drivers/job.ts';

export interface StepLog {
  entries: StepLogEntry[];
  evicted?: number;
  /** Pods that were deleted in spite of their budgets. */
  deleted?: string[];
}

export interface StepLogEntry {
  what: string;
  /** Absent if the entry is not a job, such as an eviction. */
  state?: JobState['state'];
  log?: string[];
}

/** An activity's result, where it has a step log. */
export interface WithStepLog<Result> {
  result: Result;
  minutes: StepLog;
}

export function hasStepLog(value: unknown): value is WithStepLog<unknown> {
  return typeof value === 'object' && value !== null && 'minutes' in value;
}

const MAX_ENTRIES = 300;
const MAX_LOG_CHARACTERS = 24_000;

/** Trims the log to fit a Temporal payload, and redacts every secret that a pattern can recognise. */
export function fitForHistory({ entries, ...counts }: StepLog): StepLog {
  const fit = ({ what, state, log }: StepLogEntry): StepLogEntry => ({
    what: asEvidence(what),
    state,
    log: log && endOf(log),
  });
  return { entries: entries.slice(-MAX_ENTRIES).map(fit), ...counts };
}

function endOf(log: string[]): string[] {
  const lines = linesWithoutPrivateKeys(log).map(
    (line) => (/^\s*/.exec(line)?.[0] ?? '').slice(0, 40) + asEvidence(line),
  );
  let room = MAX_LOG_CHARACTERS;
  const firstLost = lines.findLastIndex((line) => (room -= line.length + 1) < 0);
  return firstLost < 0 ? lines : ['…', ...lines.slice(firstLost + 1)];
}
