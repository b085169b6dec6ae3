/** Choosing nodes by name, label or group, and putting workers in the order in which they go. */
import { unlessFailed } from '../errors.ts';
import type { InspectedNode } from '../facts/cluster-state.ts';
import type { ClusterNode, Pod } from '../facts/cluster.ts';
import { groupedBy } from '../group-by.ts';
import type { Spec } from '../spec.ts';
import { matchesWildcards } from '../ssh/host-patterns.ts';
import { isCordonedByBelay, shareOf, type GroupLimit } from './max-unavailable.ts';

const USUAL_GRACE_MS = 30_000;

type Choosable = ClusterNode & Pick<InspectedNode, 'inventoryNames'>;

/** `KEY=VALUE` is a label. Any other word is a role, or the name of a Node, a host or a group. `*` is any text. */
export function isNamedBy(word: string, node: Choosable): boolean {
  const [key = '', value] = word.split('=', 2);
  const label = Object.hasOwn(node.labels ?? {}, key) ? node.labels?.[key] : undefined;
  if (value !== undefined) return label !== undefined && matchesWildcards(value, label);
  if (word === (node.role === 'worker' ? 'workers' : 'control-plane')) return true;
  return [node.name, ...(node.inventoryNames ?? [])].some((name) => matchesWildcards(word, name));
}

/** A word that begins with `!` excludes its nodes. If all words do, every other node is chosen. */
export function isChosen(words: string[], node: Choosable): boolean {
  const wanted = words.filter((word) => !word.startsWith('!'));
  if (words.some((word) => word.startsWith('!') && isNamedBy(word.slice(1), node))) return false;
  return wanted.length === 0 || wanted.some((word) => isNamedBy(word, node));
}

/** Splits worker nodes into pools in the order of `poolOrder`. Nodes that match no entry come last. */
export function poolsOf(workers: InspectedNode[], { poolOrder = [] }: Spec): InspectedNode[][] {
  const pools = groupedBy(workers, (node) => poolOrder.findIndex((word) => isNamedBy(word, node)));
  return [...poolOrder.keys(), -1].map((place) => pools.get(place) ?? []).filter(({ length }) => length > 0);
}

/** Returns a function that gives the limits of the groups that a node is in. */
export function limitsAmong(
  nodes: ClusterNode[],
  { maxUnavailablePer = {} }: Spec,
): (node: ClusterNode) => GroupLimit[] {
  const keys = Object.entries(maxUnavailablePer).map(([label, share]) => ({
    label,
    share,
    members: groupedBy(nodes, ({ labels }) => labels?.[label]),
  }));
  return ({ labels }) =>
    keys.flatMap(({ label, share, members }) => {
      const value = labels?.[label];
      return value === undefined
        ? []
        : [{ label, value, most: shareOf(share, members.get(value)?.length ?? 0) }];
    });
}

export function kindOf({ host }: InspectedNode): string {
  return [unlessFailed(host?.conditions)?.system, host?.facts.arch, host?.runtime.name].join();
}

/** How long a node's drain may take beyond the usual, as far as its pods say. */
type ExpectedDrain = (node: ClusterNode) => number;

/** The order matters only if nodes go side by side. A grace period of the user's is the same on every node. */
export function expectedDrains(moving: Pod[], { maxUnavailable, drain }: Spec): ExpectedDrain {
  const longest = new Map<string, number>();
  if (maxUnavailable > 1 && drain.gracePeriodMs === undefined) {
    for (const { node, evictionGraceMs = 0 } of moving)
      longest.set(node, Math.max(longest.get(node) ?? 0, evictionGraceMs - USUAL_GRACE_MS));
  }
  return ({ name }) => longest.get(name) ?? 0;
}

/** The quickest worker node of each kind of machine, since it goes alone. Of equals, the first. */
export function canariesAmong(pools: InspectedNode[][], drainOf: ExpectedDrain): Set<InspectedNode> {
  const isOut = (node: InspectedNode): number => Number(isCordonedByBelay(node));
  const workers = pools.flatMap((pool) =>
    pool.toSorted((a, b) => isOut(b) - isOut(a) || drainOf(a) - drainOf(b)),
  );
  return new Set([...groupedBy(workers, kindOf).values()].map(([first]) => first));
}

/**
 * Half-upgraded nodes go first, then canary nodes. The other nodes of each group are spread evenly over the rollout,
 * the slowest first, so that no limit, budget or long drain leaves a slow tail.
 */
export function inRolloutOrder(
  workers: InspectedNode[],
  canaries: Set<InspectedNode>,
  drainOf: ExpectedDrain,
  groupOf: (node: ClusterNode) => unknown,
): InspectedNode[] {
  const slowestFirst = workers.toSorted((a, b) => drainOf(b) - drainOf(a));
  const groups = groupedBy(slowestFirst, (node) => JSON.stringify(groupOf(node)));
  const placed = [...groups.values()].flatMap((members) =>
    members.map((node, index) => {
      const place = isCordonedByBelay(node) ? -2 : canaries.has(node) ? -1 : index / members.length;
      return { node, place };
    }),
  );
  return placed.sort((a, b) => a.place - b.place).map(({ node }) => node);
}
