// The simulated cluster's one workload, with a disruption budget that its API keeps and replicas that take time.
import type { Pod } from '../../src/domain/facts/cluster.ts';
import type { Site } from '../../src/simulator/site.ts';

const START_MS = 150;

export class Workload {
  /** The budget's `minAvailable`: all replicas but one. */
  readonly leastReady: number;
  refusals = 0;

  private pending: { pod: Pod; dueMs: number }[] = [];

  constructor(private readonly site: Site) {
    this.leastReady = site.podsOf('web').length - 1;
  }

  get ready() {
    return this.site.podsOf('web').filter(({ ready }) => ready);
  }

  /** Takes the place of the simulator's own calls that know no budget. */
  serve({ pods, preflight }) {
    pods.evict = this.ifReachable(pods, (pod: Pod) => this.evict(pod));
    pods.delete = this.ifReachable(pods, (pod: Pod) => (this.remove(pod, START_MS), { outcome: 'accepted' }));
    pods.budgetsOf = this.ifReachable(pods, () => [this.budget]);
    preflight.budgets = this.ifReachable(pods, () => [this.budget]);
  }

  /** A replica on another node crashes, which uses the budget up. */
  loseReplica(spared: string, ms: number) {
    const pod = this.ready.find(({ node }) => node !== spared);
    if (pod) this.remove(pod, ms);
  }

  /** A replica stays pending while no worker takes it. */
  schedule(nowMs = Date.now()) {
    const machines = [...this.site.machines.values()];
    if (!machines.some(({ role, works, unschedulable }) => role === 'worker' && works && !unschedulable))
      return;
    for (const { pod, dueMs } of this.pending) if (dueMs <= nowMs) this.site.replace(pod);
    this.pending = this.pending.filter(({ dueMs }) => dueMs > nowMs);
  }

  private get budget() {
    const [healthy, desiredHealthy] = [this.ready.length, this.leastReady];
    return {
      namespace: 'shop',
      name: 'web',
      selector: { matchLabels: { app: 'web' } },
      disruptionsAllowed: Math.max(0, healthy - desiredHealthy),
      healthy,
      desiredHealthy,
      expected: desiredHealthy + 1,
    };
  }

  private evict(pod: Pod) {
    const wouldBeReady = this.ready.filter(({ uid }) => uid !== pod.uid).length;
    if (wouldBeReady < this.leastReady) this.refusals += 1;
    if (wouldBeReady < this.leastReady || this.site.machine(pod.node).faults.has('drain-blocked'))
      return { outcome: 'later', reason: 'the disruption budget allows no eviction' };
    this.remove(pod, START_MS);
    return { outcome: 'accepted' };
  }

  private remove(pod: Pod, ms: number) {
    if (!this.site.podsOn(pod.node).some(({ uid }) => uid === pod.uid)) return;
    this.site.removePod(pod);
    this.pending.push({ pod, dueMs: Date.now() + ms });
  }

  /** Any call of the simulator fails while its API is down. */
  private ifReachable(pods, answer) {
    return async (...inputs) => (await pods.ofDns(), answer(...inputs));
  }
}
