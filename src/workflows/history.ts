import { workflowInfo } from '@temporalio/workflow';

/** Far below Temporal's limits, so a new Temporal worker replays a run quickly. */
const EVENTS_PER_RUN = 1000;

/** Whether the workflow should continue as new. */
export function historyIsLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > EVENTS_PER_RUN;
}
