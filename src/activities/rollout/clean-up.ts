import pLimit from 'p-limit';
import { stepOf } from '../../domain/plan/node-plan.ts';
import { bearsOurCordon } from '../../domain/rollout/max-unavailable.ts';
import type { NodeTask, UpgradeTask } from '../../domain/visit/visit.ts';
import { pruneSnapshotCopies } from '../etcd/prune-snapshots.ts';
import type { Attempt } from '../execution/attempt.ts';
import { LOST_RACE } from './lease.ts';

const WRITES_AT_ONCE = 20;

export async function cleanHost(
  attempt: Attempt,
  { upgradeId, node, nodePlan }: NodeTask,
  pruneOlderBackups: boolean,
): Promise<void> {
  const { workspace } = attempt.drivers.host(node);
  await attempt.until('undecided', async () =>
    (await workspace.release(upgradeId, { pruneOlderBackups }))
      ? undefined
      : { message: 'a job is still at work' },
  );
  // Each backup host is cleaned with the node plan of the visit that took the snapshot. One is enough for this.
  const snapshot = stepOf(nodePlan, 'snapshot-etcd');
  if (pruneOlderBackups && snapshot?.backupHosts[0]?.name === node.name)
    await pruneSnapshotCopies(attempt, upgradeId, snapshot.cluster.uid);
}

/** Removes the upgrade's marks and its Lease. Returns the nodes that stay cordoned, for want of proof. */
export async function releaseCluster(attempt: Attempt, { upgradeId }: UpgradeTask): Promise<string[]> {
  const { cluster } = attempt.drivers;
  const [nodes, held] = await Promise.all([cluster.nodes.list(), cluster.lease.read()]);
  // These marks name no upgrade. They belong to the one that holds the cluster, which so clears those of one taken over.
  const holdsCluster = (held?.upgradeId ?? upgradeId) === upgradeId;
  await pLimit(WRITES_AT_ONCE).map(holdsCluster ? nodes : [], async (node) => {
    if (node.isAvoided) await cluster.nodes.setAvoided(node.name, false);
    // A node that stays cordoned is empty, and cluster-autoscaler would remove it with its evidence.
    if (node.isKeptFromScaleDown && !bearsOurCordon(node)) await cluster.nodes.restoreScaleDown(node.name);
    attempt.restartClock();
  });

  const marked = nodes.filter(({ markedBy }) => markedBy === upgradeId);
  for (const { name, unschedulable } of marked) {
    await cluster.probePods.discard(name);
    // Someone has uncordoned it by hand, so only the mark is left.
    if (!unschedulable) await cluster.nodes.uncordon(name, upgradeId);
  }

  await attempt.until('undecided', async () => {
    const lease = await cluster.lease.read();
    return lease?.upgradeId !== upgradeId || (await cluster.lease.remove(lease)) ? undefined : LOST_RACE;
  });
  return marked.filter(({ unschedulable }) => unschedulable).map(({ name }) => name);
}
