import type { NodeTask, UpgradeTask } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import { LOST_RACE } from './lease.ts';

export async function cleanHost(
  attempt: Attempt,
  { upgradeId, node }: NodeTask,
  pruneOlderSnapshots: boolean,
): Promise<void> {
  const { workspace } = attempt.world.host(node);
  await attempt.until('undecided', async () =>
    (await workspace.release(upgradeId, { pruneOlderSnapshots }))
      ? undefined
      : { message: 'a job is still at work' },
  );
}

/** Removes the upgrade's marks and its Lease. Returns the nodes that stay cordoned, for want of proof. */
export async function releaseCluster(attempt: Attempt, { upgradeId }: UpgradeTask): Promise<string[]> {
  const { cluster } = attempt.world;
  const marked = (await cluster.nodes.list()).filter(({ markedBy }) => markedBy === upgradeId);
  for (const { name, unschedulable } of marked) {
    await cluster.canaries.discard(name);
    // Someone has uncordoned it by hand, so only the mark is left.
    if (!unschedulable) await cluster.nodes.uncordon(name, upgradeId);
  }

  await attempt.until('undecided', async () => {
    const lease = await cluster.lease.read();
    return lease?.upgradeId !== upgradeId || (await cluster.lease.remove(lease)) ? undefined : LOST_RACE;
  });
  return marked.filter(({ unschedulable }) => unschedulable).map(({ name }) => name);
}
