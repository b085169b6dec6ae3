import { WorkflowNotFoundError } from '@temporalio/client';
import { visitsInFlight } from '../../domain/rollout/rollout.ts';
import type { UpgradeReader } from './reader.ts';
import type { Temporal } from './temporal.ts';

/** Terminates a demo's workflows. Never use it on a real cluster, whose nodes would stay cordoned. */
export async function discardDemo(reader: UpgradeReader): Promise<void> {
  // Terminate the parent first, so it starts no more children. Its children keep running without it.
  await discardWorkflow(reader.temporal, reader.id);
  const { rollout } = await reader.read();
  await Promise.all(
    visitsInFlight(rollout).map(({ workflowId }) => discardWorkflow(reader.temporal, workflowId)),
  );
}

export async function discardWorkflow(temporal: Temporal, workflowId: string): Promise<void> {
  try {
    await temporal.call((client) =>
      client.workflow.getHandle(workflowId).terminate('its simulated cluster ended with the demo'),
    );
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
  }
}
