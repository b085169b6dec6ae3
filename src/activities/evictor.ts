import pLimit from 'p-limit';
import type { Pod } from '../domain/cluster.ts';
import { admissionObjection, budgetObjection, podName } from '../domain/drain.ts';
import { BelayError } from '../domain/errors.ts';
import { deadlineOf, type Spec } from '../domain/spec.ts';
import type { Attempt } from './attempt.ts';
import type { Objection } from '../domain/proof/problem.ts';

const EVICTIONS_AT_ONCE = 10;
/** A refused eviction is asked for again after this many polls. */
const POLLS_BETWEEN_EVICTIONS = 4;

/** Evicts a drain's pods, and does what the policy says about those that budgets or webhooks hold. */
export class Evictor {
  private readonly policy: NonNullable<Spec['drain']['whenBlocked']>;
  private polls = 0;
  private podsLeft = Infinity;
  private refusal?: Objection;
  private movedAt = performance.now();

  constructor(
    private readonly attempt: Attempt,
    private readonly spec: Spec,
    mayDefer: boolean,
  ) {
    const { whenBlocked = 'wait' } = spec.drain;
    this.policy = whenBlocked === 'defer' && !mayDefer ? 'wait' : whenBlocked;
  }

  /** Returns why the first pod that has to wait does. */
  async press(pods: Pod[]): Promise<Objection | undefined> {
    if (pods.length === 0) return undefined;
    // An operator that denies an eviction moves the pod itself, which is progress too.
    if (pods.length < this.podsLeft) this.movedAt = performance.now();
    this.podsLeft = pods.length;
    if (this.polls++ % POLLS_BETWEEN_EVICTIONS === 0) this.refusal = await this.evictAll(pods);
    return this.refusal;
  }

  private async evictAll(pods: Pod[]): Promise<Objection | undefined> {
    const { pods: api } = this.attempt.world.cluster;
    const evictions = await pLimit(EVICTIONS_AT_ONCE).map(pods, async (pod) => {
      const eviction = await api.evict(pod, this.spec.drain.gracePeriodMs);
      if (eviction.outcome === 'accepted') this.count(pod, 'evicted');
      return { pod, ...eviction };
    });
    const held = evictions.filter((eviction) => eviction.outcome !== 'accepted');
    const worst = held.find(({ outcome }) => outcome === 'refused') ?? held[0];
    if (!worst) return undefined;

    const objection =
      worst.outcome === 'denied'
        ? admissionObjection(worst.pod, worst.reason)
        : budgetObjection(worst.pod, await api.budgetsOf(worst.pod), worst.reason);
    const { message, ...details } = objection;
    if (this.policy === 'wait' && worst.outcome === 'refused')
      throw new BelayError('blocked', message, details);
    if (this.policy === 'wait' || !this.isOutOfPatience) return objection;
    if (this.policy === 'defer')
      throw new BelayError('blocked', message, { ...details, id: 'drain-deferred' });
    // A webhook that denies an eviction, as a database's operator does, was not asked to be overruled.
    const budgeted = held.filter(({ outcome }) => outcome !== 'denied');
    let denial: Objection | undefined;
    for (const { pod } of budgeted) denial = (await this.deleteIfBudgeted(pod)) ?? denial;
    return denial ?? objection;
  }

  /** Returns what admission has against the deletion. */
  private async deleteIfBudgeted(pod: Pod): Promise<Objection | undefined> {
    const { pods: api } = this.attempt.world.cluster;
    const budgets = await api.budgetsOf(pod);
    if (budgets.length < 2 && !budgets.some(({ disruptionsAllowed }) => disruptionsAllowed === 0))
      return undefined;
    const deletion = await api.delete(pod, this.spec.drain.gracePeriodMs);
    if (deletion.outcome === 'accepted') {
      this.count(pod, 'deleted in spite of its budget:');
      (this.attempt.minutes.deleted ??= []).push(podName(pod));
    }
    return deletion.outcome === 'denied' ? admissionObjection(pod, deletion.reason) : undefined;
  }

  /** Early enough for the drain to end within its own deadline. */
  private get isOutOfPatience(): boolean {
    const patienceMs = Math.min(deadlineOf(this.spec, 'budget'), deadlineOf(this.spec, 'drain') / 2);
    return performance.now() - this.movedAt >= patienceMs;
  }

  private count(pod: Pod, how: string): void {
    const { minutes } = this.attempt;
    const what = `${how} ${podName(pod)}`;
    if (minutes.entries.some((entry) => entry.what === what)) return;
    this.movedAt = performance.now();
    minutes.evicted = (minutes.evicted ?? 0) + 1;
    this.attempt.record({ what });
  }
}
