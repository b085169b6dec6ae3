/** Which files of a folder Ansible reads, and in what order. */
import { readdirSync } from 'node:fs';
import { extname, join } from 'node:path';
import { isFolder } from '../../../files/read.ts';

import { Flaw, refuse } from '../flaw.ts';
import { LIMITS } from '../limits.ts';

/** In the order that Ansible tries them. */
export const VARS_EXTENSIONS = ['', '.yml', '.yaml', '.json'];

/** Ansible's own folders, then what Kubespray keeps beside an inventory: its secrets, kubectl and patches. */
const NOT_INVENTORIES = ['group_vars', 'host_vars', 'vars_plugins', 'credentials', 'artifacts', 'patches'];
const IGNORED_ENDINGS = '.bak .cfg .creds .gpg .md .orig .pyc .pyo .retry .rpm .rst .swp .txt ~'.split(' ');
/** What playbooks copy to hosts. Ansible tries each such file as an inventory, and even runs the scripts. */
const FOR_PLAYBOOKS = /^(?:templates|files|.*[.]j2)$/;

export interface FolderRules {
  /** Skips .ini files, as Ansible does before 2.19. */
  skipsIni?: boolean;
}

export function inventoryFilesIn(folder: string, rules: FolderRules, warnings: Flaw[]): string[] {
  const endings = ignoredEndings(rules);
  return filesAt(folder, (name, path) => {
    if (NOT_INVENTORIES.includes(name) || endings.some((ending) => name.endsWith(ending))) return false;
    if (!FOR_PLAYBOOKS.test(name)) return true;
    const remedy = 'If an inventory is kept there, name it with another -i.';
    warnings.push(new Flaw(() => path, 'is skipped: its name says that it is for playbooks', remedy));
    return false;
  });
}

/** Environment variables that make any Ansible release skip the same files of a folder as belay does. */
export function ignoredByAnsible(rules: FolderRules): NodeJS.ProcessEnv {
  return {
    ANSIBLE_INVENTORY_IGNORE: ignoredEndings(rules).join(),
    ANSIBLE_INVENTORY_IGNORE_REGEX: [
      FOR_PLAYBOOKS.source,
      ...NOT_INVENTORIES.map((name) => `^${name}$`),
    ].join(),
  };
}

function ignoredEndings({ skipsIni }: FolderRules): string[] {
  return skipsIni ? [...IGNORED_ENDINGS, '.ini'] : IGNORED_ENDINGS;
}

export function varsFilesAt(path: string): string[] {
  return filesAt(path, (name) => VARS_EXTENSIONS.includes(extname(name)));
}

function filesAt(path: string, isWanted: (name: string, path: string) => boolean, depth = 0): string[] {
  if (!isFolder(path)) return [path];
  if (depth > LIMITS.folderDepth) {
    refuse(
      () => path,
      `is more than ${LIMITS.folderDepth} folders deep`,
      'Look for a link that leads in a circle.',
    );
  }
  return namesIn(path)
    .filter((name) => !name.startsWith('.') && !name.endsWith('~') && isWanted(name, join(path, name)))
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
