/** What works on a node, recorded without knowing what it is for, and compared after the change. */
import type { BelayError } from '../errors.ts';
import { listSome } from '../format.ts';
import type { Problem } from './problem.ts';

export const FEATURE_LOST = 'feature-lost';

export const FEATURE_KINDS = [
  'static pod',
  'condition',
  'label',
  'resource',
  'CSI driver',
  'runtime handler',
  'logs',
  'exec',
] as const;

export interface Feature {
  kind: (typeof FEATURE_KINDS)[number];
  name: string;
  /** How much of a resource the node has. */
  amount?: number;
}

/** One look at a feature. */
export interface SeenFeature extends Feature {
  /** Set if it is there and does not work. */
  whyNot?: string;
  /** Its loss would say nothing about the node, so it is not recorded. */
  isOwnersToRemove?: true;
  /** belay could not look at this kind of feature, which says nothing about the node. */
  failedLook?: BelayError;
}

/** A reboot changes the memory that the kernel leaves over, and a new image the size of a disk. */
const VARIES = ['memory', 'ephemeral-storage'];
const LEAST_SHARE = 0.95;

const WORDS: Record<Feature['kind'], (name: string) => string> = {
  'static pod': (name) => `static pod ${name} does not run`,
  condition: (name) => `its condition ${name} is not healthy`,
  label: (name) => `its label ${name} is gone`,
  resource: (name) => `it has less ${name}`,
  'CSI driver': (name) => `CSI driver ${name} is not registered`,
  'runtime handler': (name) => `the runtime has no handler ${name}`,
  logs: () => "the API server cannot read its pods' logs",
  exec: () => 'the API server cannot exec in its pods',
};

export function workingOf(seen: SeenFeature[]): Feature[] {
  return seen.filter((each) => each.whyNot === undefined && !each.isOwnersToRemove && !each.failedLook);
}

/** The features that worked before and do not now, each with what is seen in its place. Throws if that is unknown. */
export function lostOf(before: Feature[], now: SeenFeature[]): SeenFeature[] {
  return before.flatMap((old): SeenFeature[] => {
    const error = now.find(({ kind, failedLook }) => kind === old.kind && failedLook)?.failedLook;
    if (error) throw error;
    const seen = now.find(({ kind, name }) => kind === old.kind && name === old.name);
    if (!seen && onlyOwnerRemoves(old)) return [];
    if (!seen || seen.whyNot !== undefined) return [seen ?? old];
    const least = (old.amount ?? 0) * (VARIES.includes(old.name) ? LEAST_SHARE : 1);
    return (seen.amount ?? 0) < least
      ? [{ ...seen, whyNot: `${old.name}: ${old.amount ?? 0} before, ${seen.amount ?? 0} now` }]
      : [];
  });
}

/** The kubelet sets a lost device's amount to 0, and removes no condition. */
function onlyOwnerRemoves({ kind, name }: Feature): boolean {
  return kind === 'condition' || (kind === 'resource' && name.includes('/'));
}

export function featureProblem(lost: SeenFeature[]): Problem | undefined {
  if (lost.length === 0) return undefined;
  return {
    id: FEATURE_LOST,
    message: `unlike before the change, ${listSome(lost.map(({ kind, name }) => WORDS[kind](name)))}`,
    seen: lost.flatMap(({ whyNot }) => whyNot ?? []),
    remedy: `make it work after the change; if the loss is meant, start again with --ignore ${FEATURE_LOST}`,
  };
}
