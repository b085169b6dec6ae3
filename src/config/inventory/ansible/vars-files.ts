import { join } from 'node:path';
import { isFolder } from '../../../files/read.ts';

import { readTextFile } from '../../text-file.ts';
import { INVENTORY_FILE, parseTree } from '../parse.ts';
import { isVaultText } from '../values.ts';
import { namesIn, VARS_EXTENSIONS, varsFilesAt } from './folders.ts';
import { NeedsAnsible } from './installed.ts';
import { merged, remembering, type Variables, variablesIn } from './variables.ts';

type Lookup = (name: string) => Variables[];

const VARS_FILE = {
  ...INVENTORY_FILE,
  remedy: 'Correct the file, or move it out of group_vars and host_vars.',
};

/** The group_vars and host_vars beside one source. A file is read once, and only if it is asked for. */
export interface VarsFiles {
  ofGroup: Lookup;
  ofHost: Lookup;
}

export function varsFilesIn(base: string): VarsFiles {
  return { ofGroup: lookupIn(join(base, 'group_vars')), ofHost: lookupIn(join(base, 'host_vars')) };
}

function lookupIn(folder: string): Lookup {
  // Names are matched against the listing, so that one with a slash cannot lead out of the folder.
  const entries = new Set(isFolder(folder) ? namesIn(folder) : []);
  const readEntry = remembering((entry: string) => [merged(varsFilesAt(join(folder, entry)).flatMap(read))]);
  return (name) => {
    const entry = VARS_EXTENSIONS.map((extension) => name + extension).find((each) => entries.has(each));
    return entry === undefined ? [] : readEntry(entry);
  };
}

function read(path: string): Variables[] {
  const text = readTextFile(path, VARS_FILE);
  if (isVaultText(text)) throw new NeedsAnsible(() => path, 'is encrypted with ansible-vault');
  return variablesIn(parseTree(text, path), 'a file of variables');
}
