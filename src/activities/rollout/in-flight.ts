import { getClient } from '@temporalio/activity';
import { IN_FLIGHT_QUERY } from '../../domain/rollout/workflow.ts';

/** Longer than Temporal takes to give up on a dead worker that had the workflow. */
const QUERY_TIMEOUT_MS = 15_000;

/** The nodes that have a visit in flight, by the cluster's workflow. Undefined where it gives no answer. */
export function nodesInFlight(upgradeId: string): Promise<string[] | undefined> {
  const client = getClient();
  return client
    .withDeadline(Date.now() + QUERY_TIMEOUT_MS, () =>
      client.workflow.getHandle(upgradeId).query<string[]>(IN_FLIGHT_QUERY),
    )
    .catch(() => undefined);
}
