import { BelayError } from '../../domain/errors.ts';
import { membersProblem, ownMemberProblem, type EtcdMember } from '../../domain/etcd/members.ts';
import { formatDuration } from '../../domain/format.ts';
import { requireStep } from '../../domain/plan/node-plan.ts';
import { sameMinor } from '../../domain/version.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';
import { diagnosed } from '../execution/fail-fast.ts';
import { jobFor } from '../execution/jobs.ts';
import { ourLease } from '../rollout/lease.ts';
import { disrupt } from './disruption.ts';
import { Quorum } from './quorum.ts';

export async function acquireEtcdSlot(attempt: Attempt, assignment: Assignment): Promise<void> {
  const { upgradeId, node, nodePlan, leftAs } = assignment;
  // Skip the Lease check if an earlier visit left this member down: the API server may be down for that reason.
  const isHalfDone = leftAs !== 'serving';
  if (!isHalfDone) await ourLease(attempt.drivers.cluster, upgradeId);
  const own = (await attempt.drivers.host(node).etcd.members()).find(({ isOwn }) => isOwn);
  if (own?.id && own.id !== requireStep(nodePlan, 'restart-etcd').memberId) {
    throw new BelayError(
      'blocked',
      `${node.address} now runs a different etcd member from the one in the plan`,
      {
        id: 'wrong-machine',
        remedy: "check this host's address in the inventory or ssh_config",
      },
    );
  }
  const quorum = new Quorum(attempt, assignment);
  await attempt.until('blocked', () => quorum.slotProblem());
}

export async function swapEtcd(
  attempt: Attempt,
  assignment: Assignment,
  files: 'target' | 'snapshot',
): Promise<void> {
  const { etcd, etcdUnit } = attempt.drivers.host(assignment.node);
  const { from, to } = requireStep(assignment.nodePlan, 'restart-etcd');
  const hasMovedOn = ({ version }: EtcdMember): boolean => version !== undefined && !sameMinor(version, from);
  if (files === 'snapshot' && (await etcd.members()).every(hasMovedOn)) {
    throw new BelayError('blocked', `every member runs etcd ${to}, so ${from} would no longer start`, {
      remedy: 'repair the member and retry, or restore the etcd snapshot',
    });
  }
  await disrupt(attempt, assignment, {
    what: 'restarting etcd',
    job: jobFor(assignment, 'swap-etcd', 'etcd'),
    ask: (job) => etcdUnit.swap(job, files),
  });
}

/** The member must have the version and serve a quorum read for `settleMs` without a restart. Returns the version. */
export async function proveMember(
  attempt: Attempt,
  assignment: Assignment,
  files: 'target' | 'snapshot',
): Promise<string> {
  const { node, nodePlan, spec } = assignment;
  const { etcd, etcdUnit } = attempt.drivers.host(node);
  const { from, to } = requireStep(nodePlan, 'restart-etcd');
  const version = files === 'target' ? to : from;
  let steady: { instance?: string; since: number } | undefined;

  await attempt.until('node-failed', async () => {
    const [members, { instance }] = await Promise.all([etcd.members(), etcdUnit.inspect()]);
    const problem = ownMemberProblem(members, version);
    if (problem) {
      steady = undefined;
      return diagnosed(problem, await etcdUnit.recentLog());
    }
    if (!steady || steady.instance !== instance) steady = { instance, since: performance.now() };
    if (performance.now() - steady.since >= spec.settleMs) return undefined;
    return { message: `etcd has not yet been healthy for ${formatDuration(spec.settleMs)}` };
  });
  return version;
}

export async function proveRestoredMember(attempt: Attempt, { node }: Assignment): Promise<void> {
  const { etcd } = attempt.drivers.host(node);
  await attempt.until('node-failed', async () => {
    const members = await etcd.members();
    const problem = ownMemberProblem(members, undefined) ?? membersProblem(members);
    return problem && { ...problem, remedy: "see etcd's log on that host, then retry" };
  });
}
