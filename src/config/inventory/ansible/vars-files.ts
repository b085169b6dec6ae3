import { join } from 'node:path';

import { readTextFile } from '../../text-file.ts';
import { Flaw } from '../flaw.ts';
import { INVENTORY_FILE, isVaultText, parseTree } from '../parse.ts';
import { isFolder, namesIn, VARS_EXTENSIONS, varsFilesAt } from './folders.ts';
import { merged, type Variables, variablesIn } from './variables.ts';

type Lookup = (name: string) => Variables;

const VARS_FILE = { ...INVENTORY_FILE, remedy: 'Mend it, or move it out of group_vars and host_vars.' };

/** The group_vars and host_vars beside an inventory. A file is read once, and only if it is asked for. */
export class VarsFiles {
  readonly warnings: Flaw[] = [];
  readonly ofGroup: Lookup;
  readonly ofHost: Lookup;

  constructor(base: string) {
    this.ofGroup = this.lookupIn(join(base, 'group_vars'));
    this.ofHost = this.lookupIn(join(base, 'host_vars'));
  }

  private lookupIn(folder: string): Lookup {
    // Names are matched against the listing, so that one with a slash cannot lead out of the folder.
    const entries = new Set(isFolder(folder) ? namesIn(folder) : []);
    const known = new Map<string, Variables>();
    return (name) => {
      const entry = VARS_EXTENSIONS.map((extension) => name + extension).find((each) => entries.has(each));
      if (entry === undefined) return {};
      const variables =
        known.get(name) ?? merged(varsFilesAt(join(folder, entry)).map((file) => this.read(file)));
      known.set(name, variables);
      return variables;
    };
  }

  private read(path: string): Variables {
    const text = readTextFile(path, VARS_FILE);
    if (!isVaultText(text)) return variablesIn(parseTree(text, path), 'a file of variables');

    // Most such files hold only passwords, and refusing them would shut out every careful user.
    const remedy =
      'If it sets an address, port, user or key, give -i what `ansible-inventory -i FILE --list --ask-vault-pass` prints.';
    this.warnings.push(new Flaw(() => path, 'is skipped: it is encrypted with ansible-vault', remedy));
    return {};
  }
}
