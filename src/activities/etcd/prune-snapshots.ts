import { getClient } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import { BelayError, messageOf } from '../../domain/errors.ts';
import type { UpgradeMemo } from '../../domain/rollout/workflow.ts';
import type { Attempt } from '../execution/attempt.ts';

const CALL_TIMEOUT_MS = 10_000;

/**
 * Removes the Temporal worker's copies of this cluster's earlier etcd snapshots. Runs only after an upgrade has taken a
 * new snapshot and succeeded, when the hosts remove their earlier restore points too.
 */
export async function pruneSnapshotCopies(
  { drivers: { snapshotCopies } }: Attempt,
  upgradeId: string,
  clusterUid: string,
): Promise<void> {
  for (const copy of await snapshotCopies.list()) {
    if (copy.upgradeId === upgradeId || (copy.clusterUid ?? clusterUid) !== clusterUid) continue;
    const upgrade = await lookUp(copy.upgradeId);
    // Keep a copy whose cluster is unknown: it may be another cluster's latest snapshot.
    const isOfCluster = (copy.clusterUid ?? upgrade?.clusterUid) === clusterUid;
    if (isOfCluster && !upgrade?.isOpen) await snapshotCopies.remove(copy.upgradeId);
  }
}

/** Undefined if Temporal no longer has the upgrade's workflow. */
async function lookUp(upgradeId: string): Promise<{ clusterUid?: string; isOpen: boolean } | undefined> {
  const client = getClient();
  try {
    const { status, memo } = await client.withDeadline(Date.now() + CALL_TIMEOUT_MS, () =>
      client.workflow.getHandle(upgradeId).describe(),
    );
    const { upgrade } = (memo ?? {}) as Partial<UpgradeMemo>;
    return {
      clusterUid: upgrade?.cluster.uid,
      isOpen: ['RUNNING', 'CONTINUED_AS_NEW'].includes(status.name),
    };
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    const message = `cannot learn from Temporal whether ${upgradeId} still needs its etcd snapshot`;
    throw new BelayError('unreachable', message, { seen: [messageOf(error)] });
  }
}
