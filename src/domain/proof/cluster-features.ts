/** What works in the whole cluster, compared with the start of the upgrade after each control plane and at the end. */
import { listSome } from '../format.ts';

export interface ClusterFeature {
  /** Such as `APIService v1beta1.metrics.k8s.io`. */
  name: string;
  /** When its owner made it. For a webhook, when its configuration was last written. */
  createdAtMs?: number;
  /** Set if it does not work. */
  whyNot?: string;
  /** The API gave no answer of its own, so `whyNot` says nothing about the feature. */
  isUnknown?: true;
}

/** It lists what did not work, which is far less than what did. */
export interface ClusterBaseline {
  atMs: number;
  broken: string[];
}

export interface Comparison {
  /** How many features worked before, and were looked at again. */
  compared: number;
  lost: { name: string; whyNot: string }[];
  /** These worked before, and belay could not look at them again. */
  unknown?: string[];
}

/** All that a rollout keeps of its comparisons. */
export interface Comparing {
  /** How many of the plan's `compare-cluster` phases have run. */
  looks: number;
  baseline?: ClusterBaseline;
  latest?: Comparison;
  /** Why the latest look could not be taken. */
  whyNotRun?: string;
}

const MAX_LOST = 20;

export function baselineOf(features: ClusterFeature[], atMs: number): ClusterBaseline {
  return {
    atMs,
    broken: features.filter(({ whyNot }) => whyNot !== undefined).map(({ name }) => name),
  };
}

/** What was broken before, or its owner has added or removed since, does not count. */
export function compare({ atMs, broken }: ClusterBaseline, now: ClusterFeature[]): Comparison {
  const worked = now.filter(({ name, createdAtMs = 0 }) => createdAtMs <= atMs && !broken.includes(name));
  const known = worked.filter(({ isUnknown }) => !isUnknown);
  const lost = known.flatMap(({ name, whyNot }) => (whyNot === undefined ? [] : { name, whyNot }));
  const unknown = worked.filter(({ isUnknown }) => isUnknown).map(({ name }) => name);
  return { compared: known.length, lost: lost.slice(0, MAX_LOST), unknown: unknown.slice(0, MAX_LOST) };
}

/** Undefined if the latest comparison found no loss. */
export function describeLoss(comparing: Comparing | undefined): string | undefined {
  const { lost = [] } = comparing?.latest ?? {};
  if (lost.length === 0) return undefined;
  return `${listSome(lost.map(({ name }) => name))} worked before the rollout, and not now`;
}

/** For the status and the report. Undefined until there is a result. */
export function describeComparison(comparing: Comparing | undefined): string[] | undefined {
  const { latest, whyNotRun } = comparing ?? {};
  if (whyNotRun !== undefined) return [`the cluster was not compared with its start: ${whyNotRun}`];
  if (!latest) return undefined;
  const { compared, lost, unknown = [] } = latest;
  const kept = compared > 0 ? `all ${compared} work as before` : 'none was compared';
  return [
    ...(lost.length > 0
      ? lost.map(({ name, whyNot }) => `${name} no longer works: ${whyNot}`)
      : [`APIServices, webhooks and kinds of object: ${kept}`]),
    ...(unknown.length > 0 ? [`not compared, since the API gave no answer: ${listSome(unknown)}`] : []),
  ];
}
