import { hasQuorum, membersProblem, quorumProblem, type EtcdMember } from '../../domain/etcd/members.ts';
import { stepOf } from '../../domain/plan/node-plan.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';

/** For a moment, an election looks like a lost quorum. It is over within so many polls. */
const POLLS_OF_AN_ELECTION = 30;

/** Asks etcd, for one step, whether it can spare the host. */
export class Quorum {
  private lostAt?: number;

  constructor(
    private readonly attempt: Attempt,
    private readonly assignment: Assignment,
  ) {}

  get mayDependOnHost(): boolean {
    const { role, etcdLayout } = this.assignment.nodePlan;
    return role !== 'worker' || etcdLayout !== undefined;
  }

  /** An upgrade begins only with every member healthy. A leader whose turn has come early is asked to hand over. */
  async slotProblem(): Promise<Problem | undefined> {
    if (!this.mayDependOnHost) return undefined;
    const { node, nodePlan, isRecovering } = this.assignment;
    const { etcd } = this.attempt.drivers.host(node);
    const members = await etcd.members();
    const unwell = membersProblem(members);
    if (unwell) return isRecovering ? this.judge(members) : unwell;

    const own = members.find(({ isOwn }) => isOwn);
    const step = stepOf(nodePlan, 'acquire-slot') ?? stepOf(nodePlan, 'acquire-etcd-slot');
    const nextLeader = members.find(({ id }) => id === step?.nextLeader);
    if (!own?.isLeader || !nextLeader || nextLeader === own) return undefined;
    await etcd.handOver(own, nextLeader);
    return { message: `etcd's leader is handing over to ${nextLeader.name}` };
  }

  async disruptionProblem(): Promise<Problem | undefined> {
    return this.judge(await this.attempt.drivers.host(this.assignment.node).etcd.members());
  }

  private judge(members: EtcdMember[]): Problem | undefined {
    const { spec, isRecovering = false } = this.assignment;
    this.lostAt = hasQuorum(members) ? undefined : (this.lostAt ?? performance.now());
    const lostForMs = performance.now() - (this.lostAt ?? Infinity);
    // There is no quorum left to lose, and repairing this host may be what brings it back.
    if (isRecovering && lostForMs >= POLLS_OF_AN_ELECTION * spec.pollIntervalMs) return undefined;
    return quorumProblem(members, isRecovering);
  }
}
