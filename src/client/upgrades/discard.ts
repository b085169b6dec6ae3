import { WorkflowNotFoundError } from '@temporalio/client';
import { visitsInFlight } from '../../domain/rollout/rollout.ts';
import type { UpgradeReader } from './reader.ts';

/** Terminates a demo's workflows. Never for a real cluster, which would be left with its cordons. */
export async function discardDemo(reader: UpgradeReader): Promise<void> {
  const terminate = async (workflowId: string): Promise<void> => {
    try {
      await reader.temporal.call((client) =>
        client.workflow.getHandle(workflowId).terminate('its simulated cluster ended with the demo'),
      );
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
    }
  };
  // The parent first, so that it starts no more children. They outlive it.
  await terminate(reader.id);
  const { rollout } = await reader.read();
  await Promise.all(visitsInFlight(rollout).map(({ workflowId }) => terminate(workflowId)));
}
