/** Which files of a folder Ansible reads, and in what order. */
import { readdirSync, statSync } from 'node:fs';
import { extname, join } from 'node:path';

import { refuse } from '../flaw.ts';
import { LIMITS } from '../limits.ts';

/** In the order that Ansible tries them. */
export const VARS_EXTENSIONS = ['', '.yml', '.yaml', '.json'];

/** Ansible's own folders, then what Kubespray keeps beside an inventory: its secrets, kubectl and patches. */
const NOT_INVENTORIES = ['group_vars', 'host_vars', 'vars_plugins', 'credentials', 'artifacts', 'patches'];
const IGNORED_ENDING = /\.(?:bak|cfg|creds|gpg|md|orig|pyc|pyo|retry|rpm|rst|swp|txt)$/;

export function inventoryFilesIn(folder: string): string[] {
  return filesAt(folder, (name) => !NOT_INVENTORIES.includes(name) && !IGNORED_ENDING.test(name));
}

export function varsFilesAt(path: string): string[] {
  return filesAt(path, (name) => VARS_EXTENSIONS.includes(extname(name)));
}

function filesAt(path: string, isWanted: (name: string) => boolean, depth = 0): string[] {
  if (!isFolder(path)) return [path];
  if (depth > LIMITS.folderDepth) {
    refuse(
      () => path,
      `is more than ${LIMITS.folderDepth} folders deep`,
      'Look for a link that leads in a circle.',
    );
  }
  return namesIn(path)
    .filter((name) => !name.startsWith('.') && !name.endsWith('~') && isWanted(name))
    .flatMap((name) => filesAt(join(path, name), isWanted, depth + 1));
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    const { code = 'unknown error' } = error as NodeJS.ErrnoException;
    return refuse(() => folder, `cannot be listed (${code})`, "Check the folder's permissions.");
  }
}

/** What cannot be examined counts as a file, so that reading it gives the cause. */
export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
