// The purpose that a seal binds to each kind of message that a Temporal worker acts on. requests.ts seals with these
// purposes, and relay.ts and history.ts check them.
import type { temporal } from '@temporalio/proto';
import type { Purpose } from './seal.ts';

type Text = string | null | undefined;
type EventId = temporal.api.history.v1.IHistoryEvent['eventId'] | number;

interface Start {
  workflowType?: { name?: Text } | null;
  taskQueue?: { name?: Text } | null;
}

interface Activity {
  activityId?: Text;
  activityType?: { name?: Text } | null;
}

export const PURPOSES = {
  start: (workflowId: Text, { workflowType, taskQueue }: Start) => ({
    start: workflowId,
    type: workflowType?.name,
    taskQueue: taskQueue?.name,
  }),
  signal: (workflowId: Text, name: Text) => ({ signal: workflowId, name }),
  cancel: (workflowId: Text) => ({ cancel: workflowId }),
  memo: (workflowId: Text) => ({ memo: workflowId }),
  workflowTask: (runId: Text, scheduledEventId: EventId) => ({
    workflowTask: runId,
    event: Number(scheduledEventId),
  }),
  workflowResult: (runId: Text) => ({ workflowResult: runId }),
  activity: (runId: Text, { activityId, activityType }: Activity, taskQueue: Text) => ({
    activity: runId,
    id: activityId,
    type: activityType?.name,
    taskQueue,
  }),
  activityResult: (runId: Text, scheduledEventId: EventId) => ({
    activityResult: runId,
    event: Number(scheduledEventId),
  }),
} satisfies Record<string, (...parts: never[]) => Purpose>;

export function matches(sealed: Purpose | undefined, expected: Purpose): boolean {
  return (
    sealed !== undefined && Object.entries(expected).every(([key, value]) => value && sealed[key] === value)
  );
}
