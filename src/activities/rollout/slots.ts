import { workloadsEvictedFrom, type EvictedWorkloads } from '../../domain/drain/workloads.ts';
import type { StoredLease } from '../../domain/drivers/cluster.ts';
import { withoutPressure } from '../../domain/facts/pressure.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import { slotProblem } from '../../domain/rollout/max-unavailable.ts';
import type { Assignment, Versions } from '../../domain/visit/visit.ts';
import { Quorum } from '../etcd/quorum.ts';
import type { Attempt } from '../execution/attempt.ts';
import { reportCordon, reportUncordon } from '../visit/events.ts';
import { nodesInFlight } from './in-flight.ts';
import { LOST_RACE, ourLease } from './lease.ts';

const TRIES_IN_A_ROW = 5;

/**
 * Waits until the cluster can spare the node, and reserves its slot. The reservation is a compare-and-swap on the
 * Lease, so two visits that check at the same moment cannot both take the last slot.
 */
export async function acquireSlot(attempt: Attempt, assignment: Assignment): Promise<void> {
  const { upgradeId, node } = assignment;
  const { cluster } = attempt.drivers;
  const quorum = new Quorum(attempt, assignment);
  let waitingFor: string | undefined;

  await attempt.until('blocked', async () => {
    // Read the Lease before the Nodes: a reservation is released only after the cordon, so one read shows the node.
    const lease = await ourLease(cluster, upgradeId);
    const problem = (await capacityProblem(attempt, assignment, lease)) ?? (await quorum.slotProblem());
    // A changed reason means that the queue is moving, so restart the deadline.
    if (problem?.message !== waitingFor) attempt.restartClock();
    waitingFor = problem?.message;

    if (problem || lease.reserved.includes(node.name)) return problem;
    await attempt.confirmCurrent();
    if (await cluster.lease.replace({ ...lease, reserved: [...lease.reserved, node.name] })) return undefined;
    // If listing Nodes takes seconds, the swap always loses. So reserve anyway, and let the next look check the slot.
    await amendReserved(attempt, upgradeId, (names) =>
      names.includes(node.name) ? names : [...names, node.name],
    );
    return { message: 'other nodes are asking for a disruption slot at the same time' };
  });
}

/**
 * A reservation ends with its visit. A visit that a stale reservation blocks removes it, because the visit that made
 * the reservation may have died before releasing it.
 */
async function capacityProblem(
  attempt: Attempt,
  { upgradeId, node, spec, scheduling, isRecovering }: Assignment,
  lease: StoredLease,
): Promise<Problem | undefined> {
  const { cluster } = attempt.drivers;
  const listed = await cluster.nodes.list();
  // A recovery ignores node pressure, since the recovery may be what ends the pressure.
  const nodes = isRecovering ? withoutPressure(listed) : listed;
  const problemWith = (reserved: string[]): Problem | undefined =>
    slotProblem(node.name, nodes, reserved, spec.maxUnavailable, scheduling.limits);
  const problem = problemWith(lease.reserved);
  if (!problem || problemWith([])) return problem;

  const inFlight = await nodesInFlight(upgradeId);
  const reserved = lease.reserved.filter((name) => inFlight?.includes(name) ?? true);
  if (reserved.length < lease.reserved.length) {
    await attempt.confirmCurrent();
    await cluster.lease.replace({ ...lease, reserved });
  }
  return problem;
}

/** Checks the slot again, since kubeadm may have run after the gate. Returns the workloads on the node. */
export async function cordon(attempt: Attempt, assignment: Assignment): Promise<EvictedWorkloads> {
  const { upgradeId, node } = assignment;
  const { nodes, pods } = attempt.drivers.cluster;
  await acquireSlot(attempt, assignment);
  await attempt.confirmCurrent();
  await nodes.cordon(node.name, upgradeId);
  await releaseSlot(attempt, assignment);
  await reportCordon(attempt, assignment);
  return workloadsEvictedFrom(node.name, await pods.onNode(node.name), Date.now());
}

/** Cordons a broken node without waiting for a slot, since the node is already out of service. */
export async function quarantine(attempt: Attempt, assignment: Assignment): Promise<void> {
  await releaseSlot(attempt, assignment);
  await attempt.confirmCurrent();
  await attempt.drivers.cluster.nodes.cordon(assignment.node.name, assignment.upgradeId);
}

/** Omit `upgradedTo` for a node that may be drained again: it keeps the taint that steers pods away. */
export async function uncordon(
  attempt: Attempt,
  assignment: Assignment,
  upgradedTo?: Versions,
): Promise<void> {
  const { upgradeId, node } = assignment;
  const { nodes } = attempt.drivers.cluster;
  await releaseSlot(attempt, assignment);
  if (upgradedTo) await nodes.setAvoided(node.name, false);
  await attempt.confirmCurrent();
  await nodes.uncordon(node.name, upgradeId);
  await reportUncordon(attempt, assignment, upgradedTo);
}

export function releaseSlot(attempt: Attempt, { upgradeId, node }: Assignment): Promise<void> {
  return amendReserved(attempt, upgradeId, (names) => names.filter((name) => name !== node.name));
}

/** `amend` adds or removes a name. A lost compare-and-swap means that another visit won, so this retries at once. */
async function amendReserved(
  attempt: Attempt,
  upgradeId: string,
  amend: (names: string[]) => string[],
): Promise<void> {
  const { cluster } = attempt.drivers;
  await attempt.until('undecided', async () => {
    for (let tries = 0; tries < TRIES_IN_A_ROW; tries++) {
      const lease = await ourLease(cluster, upgradeId);
      const reserved = amend(lease.reserved);
      if (reserved.length === lease.reserved.length) return undefined;
      await attempt.confirmCurrent();
      if (await cluster.lease.replace({ ...lease, reserved })) return undefined;
    }
    return LOST_RACE;
  });
}
