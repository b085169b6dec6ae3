import { hasQuorum, membersProblem, quorumProblem, type EtcdMember } from '../../domain/etcd/members.ts';
import { stepOf } from '../../domain/plan/node-plan.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';

/** A leader election briefly looks like a lost quorum. An election ends within this many polls. */
const POLLS_OF_AN_ELECTION = 30;

/** Checks, for one step, whether etcd keeps its quorum without this host. */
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

  /** An upgrade needs every member healthy. If this host is the leader, it first hands over to the planned next one. */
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
    // The quorum is already lost, and repairing this host may bring it back.
    if (isRecovering && lostForMs >= POLLS_OF_AN_ELECTION * spec.pollIntervalMs) return undefined;
    return quorumProblem(members, isRecovering);
  }
}
