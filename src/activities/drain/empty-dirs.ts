import { getClient } from '@temporalio/activity';
import {
  ACCEPTED_LOSS_QUERY,
  hasEmptyDirData,
  workloadOf,
  type AcceptedLoss,
} from '../../domain/drain/empty-dirs.ts';
import { BelayError, messageOf } from '../../domain/errors.ts';
import type { Pod } from '../../domain/facts/cluster.ts';
import type { UpgradeTask } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';

const QUERY_TIMEOUT_MS = 30_000;

/** The pods whose eviction would delete emptyDir data that the operator has not agreed to lose. */
export async function withUnacceptedLoss(
  { drivers }: Attempt,
  { upgradeId, spec }: UpgradeTask,
  leaving: Pod[],
): Promise<Pod[]> {
  // A terminating pod loses its data whatever the drain does.
  const losing = leaving.filter((pod) => hasEmptyDirData(pod) && !pod.terminating);
  if (losing.length === 0 || spec.drain.deleteEmptyDirData) return [];

  const { workloads, olderThanMs } = await askUpgrade(upgradeId);
  const accepted = new Set(workloads);
  const unnamed = losing.filter((pod) => !accepted.has(workloadOf(pod)));
  if (olderThanMs === undefined) return unnamed;

  const isOlder = ({ createdAtMs = Infinity }: { createdAtMs?: number }): boolean =>
    createdAtMs < olderThanMs;
  const uncounted: Pod[] = [];
  for (const pod of unnamed.filter((each) => !isOlder(each))) {
    // The pod may be new because an earlier drain moved it here, so check its controller's age too.
    const { namespace, controller } = pod;
    const owner = controller && (await drivers.cluster.pods.ofWorkload({ namespace, ...controller }));
    if (!owner || !isOlder(owner)) uncounted.push(pod);
  }
  return uncounted;
}

async function askUpgrade(upgradeId: string): Promise<AcceptedLoss> {
  const client = getClient();
  try {
    return await client.withDeadline(Date.now() + QUERY_TIMEOUT_MS, () =>
      client.workflow.getHandle(upgradeId).query<AcceptedLoss>(ACCEPTED_LOSS_QUERY),
    );
  } catch (error) {
    throw new BelayError(
      'unreachable',
      "cannot ask the operation's workflow which emptyDir data may be deleted",
      {
        seen: [messageOf(error)],
      },
    );
  }
}
