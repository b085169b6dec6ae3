import { getClient } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import { BelayError, messageOf } from '../../domain/errors.ts';
import type { UpgradeMemo } from '../../domain/rollout/workflow.ts';
import type { Attempt } from '../execution/attempt.ts';

const CALL_TIMEOUT_MS = 10_000;

/**
 * Removes the worker's copies of the cluster's earlier etcd snapshots. It is for an upgrade that has taken its own and
 * succeeded, as the hosts then remove the earlier restore points too.
 */
export async function pruneSnapshotCopies(
  { drivers: { snapshotCopies } }: Attempt,
  upgradeId: string,
  clusterUid: string,
): Promise<void> {
  for (const copy of await snapshotCopies.list()) {
    if (copy.upgradeId === upgradeId || (copy.clusterUid ?? clusterUid) !== clusterUid) continue;
    const upgrade = await lookUp(copy.upgradeId);
    // One that nothing ties to this cluster may be the latest of another.
    const isOfCluster = (copy.clusterUid ?? upgrade?.clusterUid) === clusterUid;
    if (isOfCluster && !upgrade?.isOpen) await snapshotCopies.remove(copy.upgradeId);
  }
}

/** Undefined where Temporal no longer has it. */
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
    const message = `Temporal does not say whether ${upgradeId} still needs its etcd snapshot`;
    throw new BelayError('unreachable', message, { seen: [messageOf(error)] });
  }
}
