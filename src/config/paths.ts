import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

/** Resolves a path and its `~` now: the Temporal worker runs in another folder, and no shell expands a file's `~`. */
export function absolutePath(path: string, base: string): string {
  return resolve(base, path === '~' || path.startsWith('~/') ? join(homedir(), path.slice(1)) : path);
}

/** The distinct paths of a list that is joined as in KUBECONFIG. */
export function absolutePaths(list: string, base: string): string[] {
  const paths = list.split(delimiter).filter((path) => path !== '');
  return [...new Set(paths.map((path) => absolutePath(path, base)))];
}
