import { BelayError, messageOf } from '../../domain/errors.ts';
import type { Attempt } from '../execution/attempt.ts';
import { lookUpUpgrade } from '../rollout/look-up.ts';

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
    const upgrade = await lookUpUpgrade(copy.upgradeId, CALL_TIMEOUT_MS).catch((error: unknown) => {
      const message = `cannot learn from Temporal whether ${copy.upgradeId} still needs its etcd snapshot`;
      throw new BelayError('unreachable', message, { seen: [messageOf(error)] });
    });
    // Keep a copy whose cluster is unknown: it may be another cluster's latest snapshot.
    const isOfCluster = (copy.clusterUid ?? upgrade?.memo.upgrade?.cluster.uid) === clusterUid;
    if (isOfCluster && !upgrade?.isOpen) await snapshotCopies.remove(copy.upgradeId);
  }
}
