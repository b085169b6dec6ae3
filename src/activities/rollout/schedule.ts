/** The activities that the upgrade workflow runs before it starts a visit. */
import { budgetInTheWay } from '../../domain/rollout/budgets.ts';
import { nextOpening, type Opening } from '../../domain/rollout/windows.ts';
import type { UpgradeTask } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';

/** An activity, because Temporal workers may have different time zone data and a replay must give the same result. */
export function findWindow(windows: string[], nowMs: number, lengthMs: number): Promise<Opening | null> {
  return Promise.resolve(nextOpening(windows, nowMs, lengthMs) ?? null);
}

/** The index of the first candidate that the budgets allow to drain alongside the active nodes, or why none fits. */
export async function chooseNextNode(
  { drivers }: Attempt,
  _: UpgradeTask,
  candidates: string[],
  active: string[],
): Promise<number | string> {
  const { pods, preflight } = drivers.cluster;
  const [budgets, theirs] = await Promise.all([
    preflight.budgets(),
    Promise.all(active.map((name) => pods.onNode(name))),
  ]);
  let reason: string | undefined;
  for (const [place, name] of candidates.entries()) {
    const budget = budgetInTheWay(await pods.onNode(name), theirs.flat(), budgets);
    if (!budget) return place;
    reason ??= `the budget ${budget.namespace}/${budget.name} does not allow draining ${name} as well`;
  }
  return reason ?? '';
}
