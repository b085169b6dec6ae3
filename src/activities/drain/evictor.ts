import pLimit from 'p-limit';
import { admissionProblem, budgetProblem, podName } from '../../domain/drain/drain.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Pod } from '../../domain/facts/cluster.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import { deadlineOf, type Spec } from '../../domain/spec.ts';
import type { Attempt } from '../execution/attempt.ts';

const EVICTIONS_AT_ONCE = 10;
/** A refused eviction is asked for again after this many polls. */
const POLLS_BETWEEN_EVICTIONS = 4;

/** Evicts a drain's pods, and applies `drain.whenBlocked` to pods that a PodDisruptionBudget or webhook blocks. */
export class Evictor {
  private readonly policy: NonNullable<Spec['drain']['whenBlocked']>;
  private polls = 0;
  private podsLeft = Infinity;
  private refusal?: Problem;
  private movedAt = performance.now();

  constructor(
    private readonly attempt: Attempt,
    private readonly spec: Spec,
    mayDefer: boolean,
  ) {
    const { whenBlocked = 'wait' } = spec.drain;
    this.policy = whenBlocked === 'defer' && !mayDefer ? 'wait' : whenBlocked;
  }

  /** Evicts the pods. If any has to wait, returns the reason for one of them. */
  async evict(pods: Pod[]): Promise<Problem | undefined> {
    if (pods.length === 0) return undefined;
    // Fewer pods also count as progress: a Kubernetes operator that denies an eviction may move the pod itself.
    if (pods.length < this.podsLeft) this.movedAt = performance.now();
    this.podsLeft = pods.length;
    if (this.polls++ % POLLS_BETWEEN_EVICTIONS === 0) this.refusal = await this.evictAll(pods);
    return this.refusal;
  }

  private async evictAll(pods: Pod[]): Promise<Problem | undefined> {
    const { pods: api } = this.attempt.drivers.cluster;
    await this.attempt.confirmCurrent();
    const evictions = await pLimit(EVICTIONS_AT_ONCE).map(pods, async (pod) => {
      const eviction = await api.evict(pod, this.spec.drain.gracePeriodMs);
      if (eviction.outcome === 'accepted') this.count(pod, 'evicted');
      return { pod, ...eviction };
    });
    const held = evictions.filter((eviction) => eviction.outcome !== 'accepted');
    const worst = held.find(({ outcome }) => outcome === 'refused') ?? held[0];
    if (!worst) return undefined;

    const problem =
      worst.outcome === 'denied'
        ? admissionProblem(worst.pod, worst.reason)
        : budgetProblem(worst.pod, await api.budgetsOf(worst.pod), worst.reason);
    const { message, ...details } = problem;
    if (this.policy === 'wait' && worst.outcome === 'refused')
      throw new BelayError('blocked', message, details);
    if (this.policy === 'wait' || !this.hasTimedOut) return problem;
    if (this.policy === 'defer')
      throw new BelayError('blocked', message, { ...details, id: 'drain-deferred' });
    // The policy overrides only budgets. A pod whose eviction a webhook denies (a database operator's) is not deleted.
    const budgeted = held.filter(({ outcome }) => outcome !== 'denied');
    let denial: Problem | undefined;
    for (const { pod } of budgeted) denial = (await this.deleteIfBudgeted(pod)) ?? denial;
    return denial ?? problem;
  }

  /** Deletes a pod that a budget blocks. Returns a problem if an admission webhook denies the deletion. */
  private async deleteIfBudgeted(pod: Pod): Promise<Problem | undefined> {
    const { pods: api } = this.attempt.drivers.cluster;
    const budgets = await api.budgetsOf(pod);
    if (budgets.length < 2 && !budgets.some(({ disruptionsAllowed }) => disruptionsAllowed === 0))
      return undefined;
    await this.attempt.confirmCurrent();
    const deletion = await api.delete(pod, this.spec.drain.gracePeriodMs);
    if (deletion.outcome === 'accepted') {
      this.count(pod, 'deleted in spite of its budget:');
      (this.attempt.stepLog.deleted ??= []).push(podName(pod));
    }
    return deletion.outcome === 'denied' ? admissionProblem(pod, deletion.reason) : undefined;
  }

  /** At most half the drain's deadline, so the drain still has time to finish. */
  private get hasTimedOut(): boolean {
    const timeoutMs = Math.min(deadlineOf(this.spec, 'budget'), deadlineOf(this.spec, 'drain') / 2);
    return performance.now() - this.movedAt >= timeoutMs;
  }

  private count(pod: Pod, how: string): void {
    const { stepLog } = this.attempt;
    const what = `${how} ${podName(pod)}`;
    if (stepLog.entries.some((entry) => entry.what === what)) return;
    this.movedAt = performance.now();
    stepLog.evicted = (stepLog.evicted ?? 0) + 1;
    this.attempt.record({ what });
  }
}
