/** What a visit's activities did, from its workflow's history. */
import { hasStepLog, type StepLogEntry, type StepLog } from '../../domain/visit/step-log.ts';
import { decode, eventsOf, millisecondsOf, type HistoryEvent } from './archive.ts';
import type { Temporal } from './temporal.ts';

export interface Act {
  title: string;
  startedAtMs: number;
  /** Absent while it runs. */
  endedAtMs?: number;
  /** Why the activity failed or was cancelled. */
  error?: string;
  entries: StepLogEntry[];
}

export async function transcriptOf(temporal: Temporal, workflowId: string): Promise<Act[]> {
  const acts = new Map<string, Act>();
  for (const event of await eventsOf(temporal, workflowId)) {
    const atMs = millisecondsOf(event.eventTime);
    if (event.activityTaskScheduledEventAttributes) {
      // The summary was escaped as Markdown for the Web UI, so unescape it.
      const title = String(decode(temporal, event.userMetadata?.summary)).replace(/\\(.)/g, '$1');
      acts.set(String(event.eventId), { title, startedAtMs: atMs, entries: [] });
    }
    const { scheduledEventId, ...ending } = endingOf(temporal, event) ?? {};
    const act = acts.get(String(scheduledEventId));
    if (act) Object.assign(act, ending, { endedAtMs: atMs });
  }
  return [...acts.values()];
}

function endingOf(
  temporal: Temporal,
  event: HistoryEvent,
): ({ scheduledEventId?: HistoryEvent['eventId'] } & Partial<Act>) | undefined {
  const completed = event.activityTaskCompletedEventAttributes;
  if (completed) {
    const result = decode(temporal, completed.result?.payloads?.[0]);
    return {
      scheduledEventId: completed.scheduledEventId,
      entries: hasStepLog(result) ? result.minutes.entries : [],
    };
  }
  const failed = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
  if (failed) {
    const { scheduledEventId, failure } = failed;
    const stepLog = decode(temporal, failure?.applicationFailureInfo?.details?.payloads?.[1]) as
      StepLog | undefined;
    return { scheduledEventId, error: failure?.message ?? 'it failed', entries: stepLog?.entries ?? [] };
  }
  const cancelled = event.activityTaskCanceledEventAttributes;
  if (!cancelled) return undefined;
  const stepLog = decode(temporal, cancelled.details?.payloads?.[1]) as StepLog | undefined;
  return {
    scheduledEventId: cancelled.scheduledEventId,
    error: 'it was told to stop',
    entries: stepLog?.entries ?? [],
  };
}
