/** Which nodes the disruption budgets let be drained together. */
import { drainVerdict, isMovedByDrain } from '../drain/drain.ts';
import type { Pod } from '../facts/cluster.ts';
import { finderOf } from '../facts/label-index.ts';
import type { ListedBudget } from '../facts/preflight-queries.ts';

/**
 * The budget that would block this node's drain while other nodes are draining. `theirs` are the pods still on
 * those nodes. Pods that have already left are reflected in `disruptionsAllowed`.
 */
export function budgetInTheWay(own: Pod[], theirs: Pod[], budgets: ListedBudget[]): ListedBudget | undefined {
  const evicted = (pod: Pod): boolean => isMovedByDrain(pod) && !pod.terminating;
  const [inOwn, inTheirs] = [finderOf(own.filter(evicted)), finderOf(theirs.filter(evicted))];
  return budgets.find(({ namespace, selector, disruptionsAllowed }) => {
    const needed = inOwn(namespace, selector).length;
    if (needed === 0) return false;
    const promised = inTheirs(namespace, selector).length;
    // A node with more pods than the budget allows evicts them in turns, so no other drain may share that budget.
    return promised > 0 ? promised + needed > disruptionsAllowed : disruptionsAllowed === 0;
  });
}

/**
 * By node: the budget that lets it and many other nodes drain only a few at a time. The planner spreads such nodes
 * over the rollout, which would otherwise end with a slow tail of them.
 */
export function chainsAmong(
  workers: string[],
  pods: Pod[],
  budgets: ListedBudget[],
  width: number,
): Map<string, string> {
  const chains = new Map<string, string>();
  if (width === 1 || budgets.length === 0) return chains;
  const going = new Set(workers);
  const find = finderOf(pods.filter((pod) => going.has(pod.node) && drainVerdict(pod) !== 'stays'));
  const lengths = budgets.map(({ namespace, name, selector, disruptionsAllowed }) => {
    const nodes = new Set(find(namespace, selector).map(({ node }) => node));
    return { name: `${namespace}/${name}`, nodes, rounds: nodes.size / Math.max(1, disruptionsAllowed) };
  });
  const long = lengths.filter(({ rounds }) => rounds >= Math.max(2, workers.length / width / 10));
  for (const { name, nodes } of long.sort((a, b) => a.rounds - b.rounds))
    for (const node of nodes) chains.set(node, name);
  return chains;
}
