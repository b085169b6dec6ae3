import { getClient } from '@temporalio/activity';
import { IN_FLIGHT_QUERY } from '../../domain/rollout/workflow.ts';

/** Longer than Temporal takes to give up on a dead Temporal worker that ran the workflow. */
const QUERY_TIMEOUT_MS = 15_000;

/** Asks the upgrade workflow which nodes have a running visit. Undefined if the workflow does not answer. */
export function nodesInFlight(upgradeId: string): Promise<string[] | undefined> {
  const client = getClient();
  return client
    .withDeadline(Date.now() + QUERY_TIMEOUT_MS, () =>
      client.workflow.getHandle(upgradeId).query<string[]>(IN_FLIGHT_QUERY),
    )
    .catch(() => undefined);
}
