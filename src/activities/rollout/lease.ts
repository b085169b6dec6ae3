import type { Cluster, StoredLease } from '../../domain/drivers/cluster.ts';
import { BelayError, isOutage } from '../../domain/errors.ts';
import { restoringOf } from '../../domain/plan/node-plan.ts';
import { LEASE_DELETED } from '../../domain/rollout/workflow.ts';
import type { Assignment, UpgradeTask } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';

export const LOST_RACE = { message: "someone else keeps writing to the cluster's Lease" };

interface Claim extends UpgradeTask {
  to: string;
  startedBy: string;
  takeOverFrom?: string;
}

export async function claimCluster(
  attempt: Attempt,
  { upgradeId, spec, to, startedBy, takeOverFrom }: Claim,
): Promise<void> {
  const { lease } = attempt.drivers.cluster;
  const ours = {
    upgradeId,
    to,
    maintenance: spec.maintenance?.kind,
    startedBy,
    startedAtMs: Date.now(),
    reserved: [],
  };
  await attempt.until('undecided', async () => {
    const held = await lease.read();
    if (held?.upgradeId === upgradeId) return undefined;
    if (held && held.upgradeId !== takeOverFrom) throw heldBy(held);
    const won = held ? await lease.replace({ ...ours, revision: held.revision }) : await lease.create(ours);
    return won ? undefined : LOST_RACE;
  });
}

/** A restore often runs because the API server is down. It then goes without the Lease, on each host's claim alone. */
export async function claimIfAble(attempt: Attempt, claim: Claim): Promise<void> {
  try {
    await claimCluster(attempt, claim);
  } catch (error) {
    if (!isOutage(error)) throw error;
  }
}

/** Takes the Lease again: restoring the etcd snapshot brought back the Lease of the upgrade that took the snapshot. */
export function reclaimCluster(attempt: Attempt, { upgradeId, spec, nodePlan }: Assignment): Promise<void> {
  const { pointId: takeOverFrom, controlPlane } = restoringOf(nodePlan) ?? {};
  const to = controlPlane?.version ?? nodePlan.kubeletTo;
  return claimCluster(attempt, { upgradeId, spec, to, startedBy: 'belay restore', takeOverFrom });
}

/** Throws `superseded` if this upgrade no longer holds the cluster's Lease. */
export async function ourLease(cluster: Cluster, upgradeId: string): Promise<StoredLease> {
  const held = await cluster.lease.read();
  if (!held) throw new BelayError('superseded', LEASE_DELETED);
  if (held.upgradeId !== upgradeId) throw heldBy(held);
  return held;
}

function heldBy({ upgradeId, maintenance, startedBy }: StoredLease): BelayError {
  const holder = `${maintenance ? `the ${maintenance}` : 'upgrade'} ${upgradeId}`;
  return new BelayError('superseded', `the cluster is held by ${holder}, started by ${startedBy}`);
}

export async function confirmLease({ drivers }: Attempt, { upgradeId }: UpgradeTask): Promise<void> {
  await ourLease(drivers.cluster, upgradeId);
}
