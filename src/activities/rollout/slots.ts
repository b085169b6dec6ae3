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
 * Waits until the cluster can spare the node, and reserves its place. The reservation is a compare-and-swap on
 * the Lease, so two visits that look at the same moment cannot both take the last place.
 */
export async function acquireSlot(attempt: Attempt, assignment: Assignment): Promise<void> {
  const { upgradeId, node } = assignment;
  const { cluster } = attempt.drivers;
  const quorum = new Quorum(attempt, assignment);
  let waitingFor: string | undefined;

  await attempt.until('blocked', async () => {
    // Lease first: a place is given up only after its cordon, so one of the two reads shows it.
    const lease = await ourLease(cluster, upgradeId);
    const problem = (await capacityProblem(attempt, assignment, lease)) ?? (await quorum.slotProblem());
    // A queue that moves is no reason to give up.
    if (problem?.message !== waitingFor) attempt.restartClock();
    waitingFor = problem?.message;

    if (problem || lease.reserved.includes(node.name)) return problem;
    await attempt.confirmCurrent();
    if (await cluster.lease.replace({ ...lease, reserved: [...lease.reserved, node.name] })) return undefined;
    // Where a list takes seconds, the Lease has always changed meanwhile. The next look judges the place that it gets.
    await amendReserved(attempt, upgradeId, (names) =>
      names.includes(node.name) ? names : [...names, node.name],
    );
    return { message: 'other nodes have come to the gate at the same time' };
  });
}

/**
 * A reservation ends with its visit, however that has ended. Whoever finds one in the way removes it, so none depends
 * on a call that its visit may not live to make.
 */
async function capacityProblem(
  attempt: Attempt,
  { upgradeId, node, spec, scheduling, isRecovering }: Assignment,
  lease: StoredLease,
): Promise<Problem | undefined> {
  const { cluster } = attempt.drivers;
  const listed = await cluster.nodes.list();
  // A recovery may be what ends the pressure.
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

/** Looks once more, as a control plane's kubeadm has run since the gate. Returns what the node serves. */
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

/** For a node that is broken, and so out already, whatever maxUnavailable. */
export async function quarantine(attempt: Attempt, assignment: Assignment): Promise<void> {
  await releaseSlot(attempt, assignment);
  await attempt.confirmCurrent();
  await attempt.drivers.cluster.nodes.cordon(assignment.node.name, assignment.upgradeId);
}

/** `upgradedTo` is left out for a node that may have to go again, which is still avoided. */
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

/** `amend` adds or removes a name. Each race that is lost is one that another visit has won, so it tries again at once. */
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
