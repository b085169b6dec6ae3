import { isLive } from '../../domain/drain/drain.ts';
import type { Pod } from '../../domain/facts/cluster.ts';
import { count, formatDuration } from '../../domain/format.ts';
import { requireStep } from '../../domain/plan/node-plan.ts';
import { ADDON_NOT_READY, addonProblem, type Addon, type AddonRollout } from '../../domain/proof/addons.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import { isOut } from '../../domain/rollout/max-unavailable.ts';
import type { Assignment } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';

/** This many steady kube-proxy pods are enough: a full rollout takes hours on a large cluster. */
const ENOUGH_PROXIES = 20;
const POLLS_BETWEEN_LOOKS = 2;

/** Waits until the addons that kubeadm may have replaced are rolled out and stay ready. Returns the untested addons. */
export async function awaitAddons(attempt: Attempt, assignment: Assignment): Promise<Addon[]> {
  const watches = requireStep(assignment.nodePlan, 'await-addons').addons.map(
    (addon) => new AddonWatch(attempt, assignment, addon),
  );
  await attempt.until('blocked', async () => {
    const problems = await Promise.all(watches.map((watch) => watch.look()));
    const problem = joined(problems.filter((each) => each !== undefined));
    if (problem) await attempt.pause(POLLS_BETWEEN_LOOKS * assignment.spec.pollIntervalMs);
    return problem;
  });
  return watches.filter(({ isUntested }) => isUntested).map(({ addon }) => addon);
}

function joined(problems: Problem[]): Problem | undefined {
  // Report an addon that has failed in preference to one that is still rolling out.
  const failures = problems.filter(({ seen = [] }) => seen.length > 0);
  const [first] = failures;
  if (!first) return problems[0];
  return {
    ...first,
    message: failures.map(({ message }) => message).join('; '),
    seen: failures.flatMap(({ seen = [] }) => seen),
  };
}

class AddonWatch {
  isUntested = false;
  /** Keyed by pod and containers. kube-proxy has no readiness probe, so even a crashing pod is Ready at first. */
  private readySince = new Map<string, number>();
  private progress?: { updated: number; since: number };

  constructor(
    private readonly attempt: Attempt,
    private readonly assignment: Assignment,
    readonly addon: Addon,
  ) {}

  async look(): Promise<Problem | undefined> {
    const { addon } = this;
    const { spec, node } = this.assignment;
    const { nodes, pods } = this.attempt.drivers.cluster;
    this.isUntested = false;
    const rollout = await pods.ofAddon(addon);
    if (!rollout) return undefined;
    if (!rollout.isObserved) return addonProblem(addon, `the rollout of ${addon} has not begun`);
    const { isComplete, updated, wanted } = rollout;
    const live = rollout.pods.filter(isLive);
    const steady = this.countSteady(live);
    const isStill = this.isStill(rollout);

    const unready = live.filter(({ ready }) => !ready);
    const isWhole = isComplete && unready.length === 0 && live.length >= updated;
    const mayBeHeldUp = !isWhole && (unready.length > 0 || isStill);
    const out = new Set(mayBeHeldUp ? (await nodes.list()).filter(isOut).map(({ name }) => name) : []);
    // Ignore pods on nodes that are out of service, and pods that belay's own cordon may have left unscheduled.
    const failing = unready.filter((pod) => !out.has(pod.node || node.name));
    if (failing.length > 0 && !spec.ignore?.includes(ADDON_NOT_READY))
      return addonProblem(
        addon,
        `${addon} has ${count(failing.length, 'pod')} not ready after kubeadm`,
        failing,
      );
    if (addon === 'kube-proxy' && failing.length === 0 && steady >= ENOUGH_PROXIES) return undefined;

    // A pod that cannot become ready holds up the rest of a rollout.
    const isHeldUp = isStill && out.size + failing.length > 0;
    if (!isWhole && !isHeldUp)
      return addonProblem(addon, `${addon} has ${updated} of ${wanted} pods updated`);
    if (steady < live.length - unready.length)
      return addonProblem(
        addon,
        `the pods of ${addon} have not yet stayed ready for ${formatDuration(spec.settleMs)}`,
      );
    this.isUntested = !isWhole && (!isComplete || failing.length > 0 || steady === 0);
    return undefined;
  }

  private countSteady(pods: Pod[]): number {
    const now = performance.now();
    const keys = pods
      .filter(({ ready }) => ready)
      .map(({ uid, containerIds }) => [uid, ...containerIds].join());
    this.readySince = new Map(keys.map((key) => [key, this.readySince.get(key) ?? now]));
    return [...this.readySince.values()].filter((since) => now - since >= this.assignment.spec.settleMs)
      .length;
  }

  private isStill({ updated }: AddonRollout): boolean {
    if (this.progress?.updated !== updated) {
      if (this.progress) this.attempt.restartClock();
      this.progress = { updated, since: performance.now() };
    }
    return performance.now() - this.progress.since >= this.assignment.spec.settleMs;
  }
}
