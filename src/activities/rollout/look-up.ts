import { getClient } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import type { UpgradeMemo } from '../../domain/rollout/workflow.ts';

/** Reads an upgrade's memo, which needs no Temporal worker. Undefined if Temporal no longer has its workflow. */
export async function lookUpUpgrade(
  upgradeId: string,
  timeoutMs: number,
): Promise<{ memo: Partial<UpgradeMemo>; isOpen: boolean } | undefined> {
  const client = getClient();
  try {
    const { status, memo = {} } = await client.withDeadline(Date.now() + timeoutMs, () =>
      client.workflow.getHandle(upgradeId).describe(),
    );
    return { memo, isOpen: status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW' };
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}
