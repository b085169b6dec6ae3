/** Which nodes the disruption budgets let be drained together. */
import { drainVerdict } from '../drain/drain.ts';
import type { Pod } from '../facts/cluster.ts';
import { finderOf } from '../facts/label-index.ts';
import type { ListedBudget } from '../facts/preflight-queries.ts';

/**
 * The budget that would hold this node's drain up, if other nodes are at work. `theirs` are the pods that are still
 * on those: the ones that have left count in what the budget allows now.
 */
export function budgetInTheWay(own: Pod[], theirs: Pod[], budgets: ListedBudget[]): ListedBudget | undefined {
  const evicted = (pod: Pod): boolean => drainVerdict(pod) !== 'stays' && !pod.finished && !pod.terminating;
  const [inOwn, inTheirs] = [finderOf(own.filter(evicted)), finderOf(theirs.filter(evicted))];
  return budgets.find(({ namespace, selector, disruptionsAllowed }) => {
    const needed = inOwn(namespace, selector).length;
    if (needed === 0) return false;
    const promised = inTheirs(namespace, selector).length;
    // A node with more pods than the budget ever spares takes them in turns, and so needs it to itself.
    return promised > 0 ? promised + needed > disruptionsAllowed : disruptionsAllowed === 0;
  });
}

/**
 * By node, the budget that lets it and many others go only a few at a time. Were those left for last, the rollout
 * would end with them alone at work.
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
