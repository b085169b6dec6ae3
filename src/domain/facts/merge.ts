/** Applies to a live object what has changed between two versions of its manifest, and keeps all else. */
import { isOlder, versionOfImage } from '../version.ts';
import { isNamed, isSame, type Difference } from './differences.ts';
import { isConfig, type Config } from './flags-and-config.ts';

export interface Merge {
  merged: Config;
  /** The fields that both sides have changed. `before` is the live value, and `after`, which wins, the new one. */
  conflicts: Difference[];
}

/** The fields of one object that both the site and the new kubeadm have changed. */
export interface AddonConflict {
  object: string;
  version: string;
  fields: Difference[];
}

export function mergeThreeWay(base: Config, live: Config, next: Config): Merge {
  const conflicts: Difference[] = [];
  return { merged: mergeMappings('', base, live, next, conflicts), conflicts };
}

function merge(path: string, base: unknown, live: unknown, next: unknown, conflicts: Difference[]): unknown {
  if (isSame(live, next) || isSame(live, base) || (path.endsWith('.image') && isEarlierImage(live, next)))
    return next;
  if (isConfig(live) && (base === undefined || isConfig(base)) && (next === undefined || isConfig(next)))
    return unlessEmptied(mergeMappings(path, base ?? {}, live, next ?? {}, conflicts), base, next);
  if (Array.isArray(live) && Array.isArray(next) && (base === undefined || Array.isArray(base)))
    return mergeLists(path, base ?? [], live, next, conflicts);
  // A ConfigMap's value is a whole file, which belay does not take apart. The site's file stays.
  if (isSame(base, next) || /^(data\.|metadata\.annotations\.)/.test(path)) return live;
  conflicts.push({ path, before: live, after: next });
  return next;
}

function mergeMappings(
  path: string,
  base: Config,
  live: Config,
  next: Config,
  conflicts: Difference[],
): Config {
  // Some releases print an unset field as null.
  const entries = [...new Set([...Object.keys(live), ...Object.keys(next)])].map((key): [string, unknown] => [
    key,
    merge(
      path ? `${path}.${key}` : key,
      base[key] ?? undefined,
      live[key],
      next[key] ?? undefined,
      conflicts,
    ),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function unlessEmptied(merged: Config, base: unknown, next: unknown): Config | undefined {
  return base !== undefined && next === undefined && Object.keys(merged).length === 0 ? undefined : merged;
}

/** Items are matched by their names. Where they have none, as tolerations and arguments, by their whole values. */
function mergeLists(
  path: string,
  base: unknown[],
  live: unknown[],
  next: unknown[],
  conflicts: Difference[],
): unknown[] {
  const lists = [base, live, next];
  const byName = lists.every(
    (list) => new Set(list.filter(isNamed).map(({ name }) => name)).size === list.length,
  );
  if (!byName) {
    const has = (list: unknown[], item: unknown): boolean => list.some((each) => isSame(each, item));
    const kept = live.filter((item) => has(next, item) || !has(base, item));
    return [...kept, ...next.filter((item) => !has(base, item) && !has(live, item))];
  }
  const named = (list: unknown[], name: string): unknown =>
    list.filter(isNamed).find((item) => item.name === name);
  const names = new Set([...live, ...next].filter(isNamed).map(({ name }) => name));
  return [...names].flatMap((name) => {
    // What is left of a removed item would be the API server's defaults, with no name.
    if (named(base, name) && !named(next, name)) return [];
    return (
      merge(`${path}[${name}]`, named(base, name), named(live, name), named(next, name), conflicts) ?? []
    );
  });
}

/** An addon may have missed an upgrade. Its image is then no edit, unless it is another repository's or has a digest. */
function isEarlierImage(live: unknown, next: unknown): boolean {
  if (typeof live !== 'string' || typeof next !== 'string' || live.includes('@')) return false;
  const [from, to] = [versionOfImage(live), versionOfImage(next)];
  const repositoryOf = (image: string): string => image.replace(/:[^/]*$/, '');
  return (
    from !== undefined && to !== undefined && isOlder(from, to) && repositoryOf(live) === repositoryOf(next)
  );
}
