/** Finds the settings of belay.yaml that a command does not follow, so that none is ignored in silence. */
import { createHash } from 'node:crypto';

import { PROGRAM_KEYS } from '../domain/distributions/settings.ts';
import { isConfig, type Leaf, leavesOf, valueAt } from '../domain/facts/flags-and-config.ts';
import type { Spec } from '../domain/spec.ts';
import { badInput, type InputProblem } from './problems.ts';
import { type SavedPlan, settingsOf } from './saved-plan.ts';
import { checkSettings, type Given } from './schema.ts';
import type { Source, Sources } from './sources.ts';
import { commandOf } from '../domain/operations/index.ts';

/** Every command takes these from the file. */
const ALWAYS_READ: string[] = [
  ...['version', 'name', 'kubeconfig', 'context', 'inventory'],
  ...['ssh', 'sudo', 'mirror', 'checksums', ...PROGRAM_KEYS],
];

const LISTS = ['limit', 'windows', 'ignore', 'via', 'inventory'] as const;

const SAFEGUARDS = [
  'limit',
  'windows',
  'approval',
  'gates',
  'hooks',
  'clusterGates',
  'clusterHooks',
  'maxUnavailablePer',
  'soak',
  'controlPlaneSoak',
] as const;

/** Warns where a flag replaces a list of belay.yaml, as the user may think that it adds to the list. */
export function replacedLists({ file, flags }: Sources): InputProblem[] {
  if (!file) return [];
  return LISTS.flatMap((key) => {
    const kept = flags.given[key];
    const lost = kept ? (file.given[key] ?? []).filter((item) => !kept.includes(item)) : [];
    if (lost.length === 0) return [];
    const flag = flags.where([key]);
    const cause = `${flag} replaces this list, so these do not count: ${lost.join(', ')}`;
    return [{ where: file.where([key]), cause, remedy: `To keep them, give them to ${flag} too.` }];
  });
}

/** For a repair or a restore, which may be given the belay.yaml of an upgrade. */
export function unfollowedSafeguards({ file }: Sources, what: string): InputProblem[] {
  const set = SAFEGUARDS.filter((key) => file?.given[key] !== undefined);
  if (!file || set.length === 0) return [];
  const cause = `${what} does not follow ${set.join(', ')}: only an upgrade and maintenance do`;
  return [
    {
      where: file.where(set.slice(0, 1)),
      cause,
      remedy: 'Check the nodes and the time in its plan before you confirm it.',
    },
  ];
}

/** For an open upgrade, which keeps the settings that it started with. */
export function notInEffect({ file }: Sources, spec: Spec): InputProblem[] {
  if (!file) return [];
  const purpose = spec.maintenance?.kind ?? 'upgrade';
  return differing(file, spec).map(({ path }) => ({
    where: file.where(path),
    cause: `the ${purpose} keeps the value that it started with`,
    remedy: `To change a setting, run belay ${commandOf(purpose)} --take-over with this file; for max-unavailable, belay set.`,
  }));
}

/** A digest of each setting in belay.yaml, by key. A saved plan records them. */
export function fileDigestsOf({ file }: Sources): Record<string, string> {
  if (!file) return {};
  return Object.fromEntries(settingsIn(file.given).map(({ path }) => [path.join('.'), digestOf(file, path)]));
}

/** The saved plan's settings. If belay.yaml has moved but says the same, their paths start from its new folder. */
export function withPathsOfFile({ file }: Sources, { spec, fileDigests }: SavedPlan): Spec {
  if (!file) return spec;
  const withoutPaths = (entries: unknown): string =>
    JSON.stringify(entries, (key, value: unknown) => (key === 'folder' || key === 'file' ? '' : value));
  const moved = <Entry>(path: string[], saved: Entry[], here: Entry[] = []): Entry[] => {
    const isUnchanged = !fileDigests || fileDigests[path.join('.')] === digestOf(file, path);
    return isUnchanged && withoutPaths(saved) === withoutPaths(here) ? here : saved;
  };
  const { hooks, gates, clusterHooks, clusterGates, notify } = file.given;
  const byPoint = <Entry>(
    key: string,
    saved: Record<string, Entry[]>,
    here: Record<string, Entry[]> = {},
  ): Record<string, Entry[]> =>
    Object.fromEntries(
      Object.entries(saved).map(([point, each]) => [point, moved([key, point], each, here[point])]),
    );
  return {
    ...spec,
    ...(spec.hooks && { hooks: byPoint('hooks', spec.hooks, hooks) }),
    ...(spec.clusterHooks && { clusterHooks: byPoint('clusterHooks', spec.clusterHooks, clusterHooks) }),
    ...(spec.clusterGates && { clusterGates: byPoint('clusterGates', spec.clusterGates, clusterGates) }),
    ...(spec.gates && { gates: moved(['gates'], spec.gates, gates) }),
    ...(spec.notify && { notify: moved(['notify'], spec.notify, notify) }),
  };
}

/** Throws for a setting that changed after the plan was saved. Only warns if the plan has no digests to show that. */
export function checkAgainstSaved({ file }: Sources, { spec, fileDigests }: SavedPlan): InputProblem[] {
  if (!file) return [];
  const problems = differing(file, spec)
    .filter(({ path }) => fileDigests?.[path.join('.')] !== digestOf(file, path))
    .map(({ path }) => ({
      where: file.where(path),
      cause: 'the saved plan was made without this value, and would not follow it',
      remedy: `Make the plan again with belay ${commandOf(spec.maintenance?.kind ?? 'plan')} --out, or take the value out of the file.`,
    }));
  if (fileDigests && problems.length > 0) throw badInput(problems);
  return problems;
}

function differing(file: Source, spec: Spec): Leaf[] {
  const inEffect = { ...checkSettings(settingsOf(spec), '/').given };
  return settingsIn(file.given).filter(
    ({ path, value }) => JSON.stringify(valueAt(inEffect, ...path)) !== JSON.stringify(value),
  );
}

/** Hashes the setting as it is written, which is the same in any folder and under any account. */
function digestOf({ tree }: Source, path: string[]): string {
  const inOrder = (_key: string, value: unknown): unknown =>
    isConfig(value) ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value;
  const written = isConfig(tree) ? valueAt(tree, ...path) : undefined;
  return createHash('sha256')
    .update(JSON.stringify(written ?? null, inOrder))
    .digest('hex')
    .slice(0, 16);
}

function settingsIn(given: Given): Leaf[] {
  const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : value !== undefined);
  return leavesOf({ ...given }).filter(
    ({ path: [key = ''], value }) => !ALWAYS_READ.includes(key) && isSet(value),
  );
}
