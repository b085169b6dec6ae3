/** All that a plan would do, as a set, so that a later plan may do less but not more. */
import { listSome } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import type { PlanReport } from '../plan/report.ts';
import { effectsOf, reviewedOf } from '../plan/saved-plan.ts';
import { stepOf, type NodePlan } from '../plan/node-plan.ts';
import { visitsOf } from '../plan/plan.ts';

export interface Scope {
  /** Each is listed once, since the scopes of a whole fleet travel in one payload. */
  changes: string[];
  /** The nodes that get the same changes, which are indexes into `changes`. */
  nodes: [changes: number[], names: string[]][];
  /** What concerns no one node. */
  others: string[];
  /** The workloads whose emptyDir data may be lost. */
  emptyDirs: string[];
  isApiDown?: boolean;
}

const NO_CHANGE = /^(\S+) → \1$/;

export function scopeOf(report: PlanReport): Scope {
  const { checksums, addons = [], ignored, emptyDirs = [] } = reviewedOf(report);
  const byNode = [...groupedBy(visitsOf(report.plan), ({ node }) => node.name)].map(([node, own]) => ({
    node,
    changes: [...new Set(own.flatMap(({ nodePlan }) => changesOf(nodePlan)))].sort(),
  }));
  const changes = [...new Set(byNode.flatMap((each) => each.changes))];
  const alike = groupedBy(byNode, (each) => each.changes.join('\n'));
  return {
    changes,
    nodes: [...alike.values()].map((same) => [
      same[0].changes.map((change) => changes.indexOf(change)),
      same.map(({ node }) => node),
    ]),
    others: [
      ...addons.map((addon) => `the addon ${Object.values(addon).join(' ')}`),
      ...Object.entries(checksums).map(([url, sha256]) => `the download ${url} with SHA-256 ${sha256}`),
      ...ignored.map(({ id, node, subject }) =>
        ['an override of', id, node, subject].filter(Boolean).join(' '),
      ),
    ],
    emptyDirs,
    isApiDown: report.plan.isApiDown,
  };
}

function changesOf(nodePlan: NodePlan): string[] {
  // A drain that is no longer skipped is more, so the drain is listed and not its absence.
  const { skipsDrain, ...effects } = effectsOf(nodePlan);
  return [
    ...(stepOf(nodePlan, 'drain') && !skipsDrain ? ['a drain'] : []),
    ...Object.entries(effects).flatMap(([name, value]) => (NO_CHANGE.test(value) ? [] : `${name} ${value}`)),
  ];
}

/** What `now` would do that `confirmed` does not have, in words. */
export function excessOver(confirmed: Scope, now: Scope): string[] {
  const allowed = new Map(nodesOf(confirmed));
  const ofNodes = nodesOf(now).flatMap(([node, changes]) => {
    const own = allowed.get(node);
    const more = [...changes].filter((change) => !own?.has(change));
    return [...(own ? [] : ['a visit']), ...more].map((what) => ({ node, what }));
  });
  const lost = now.emptyDirs.filter((workload) => !confirmed.emptyDirs.includes(workload));
  return [
    ...[...groupedBy(ofNodes, ({ what }) => what)].map(
      ([what, same]) => `${listSome(same.map(({ node }) => node))}: ${what}`,
    ),
    ...lost.map((workload) => `the loss of the emptyDir data of ${workload}`),
    ...now.others.filter((what) => !confirmed.others.includes(what)),
  ];
}

function nodesOf({ changes, nodes }: Scope): [string, Set<string>][] {
  return nodes.flatMap(([indexes, names]) => {
    const own = new Set(indexes.flatMap((index) => changes[index] ?? []));
    return names.map((name): [string, Set<string>] => [name, own]);
  });
}
