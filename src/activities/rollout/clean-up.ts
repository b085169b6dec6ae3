import pLimit from 'p-limit';
import { OPERATIONS } from '../../domain/operations/index.ts';
import { stepOf } from '../../domain/plan/node-plan.ts';
import { isCordonedByBelay } from '../../domain/rollout/max-unavailable.ts';
import type { NodeTask, UpgradeTask } from '../../domain/visit/visit.ts';
import { pruneSnapshotCopies } from '../etcd/prune-snapshots.ts';
import type { Attempt } from '../execution/attempt.ts';
import { LOST_RACE } from './lease.ts';

const WRITES_AT_ONCE = 20;

export async function cleanHost(
  attempt: Attempt,
  { upgradeId, node, nodePlan }: NodeTask,
  prunesBackups: boolean,
): Promise<void> {
  const prunes = prunesBackups ? (OPERATIONS[nodePlan.operation].prunes ?? 'earlier') : 'none';
  const { workspace } = attempt.drivers.host(node);
  await attempt.until('undecided', async () =>
    (await workspace.release(upgradeId, prunes)) ? undefined : { message: 'a job is still running' },
  );
  // Every backup host is cleaned with the snapshot visit's node plan, so prune the copies only for the first host.
  const snapshot = stepOf(nodePlan, 'snapshot-etcd');
  if (prunes === 'earlier' && snapshot?.backupHosts[0]?.name === node.name)
    await pruneSnapshotCopies(attempt, upgradeId, snapshot.cluster.uid);
}

/** Removes the upgrade's marks and its Lease. Returns the nodes that stay cordoned because they are unproved. */
export async function releaseCluster(attempt: Attempt, { upgradeId }: UpgradeTask): Promise<string[]> {
  const { cluster } = attempt.drivers;
  const [nodes, held] = await Promise.all([cluster.nodes.list(), cluster.lease.read()]);
  // These marks carry no upgrade id, so the Lease's holder clears them all, including a taken-over upgrade's.
  const holdsCluster = (held?.upgradeId ?? upgradeId) === upgradeId;
  await pLimit(WRITES_AT_ONCE).map(holdsCluster ? nodes : [], async (node) => {
    if (node.isAvoided) await cluster.nodes.setAvoided(node.name, false);
    // Keep scale-down off for a node that stays cordoned: cluster-autoscaler would remove it and its evidence.
    if (node.isKeptFromScaleDown && !isCordonedByBelay(node)) await cluster.nodes.restoreScaleDown(node.name);
    attempt.restartClock();
  });

  const marked = nodes.filter(({ markedBy }) => markedBy === upgradeId);
  for (const { name, unschedulable } of marked) {
    await cluster.probePods.discard(name);
    // Someone uncordoned the node by hand, so only belay's mark is left to remove.
    if (!unschedulable) await cluster.nodes.uncordon(name, upgradeId);
  }

  await attempt.until('undecided', async () => {
    const lease = await cluster.lease.read();
    return lease?.upgradeId !== upgradeId || (await cluster.lease.remove(lease)) ? undefined : LOST_RACE;
  });
  return marked.filter(({ unschedulable }) => unschedulable).map(({ name }) => name);
}
