/** Opens one file of an inventory, and recognises its format by its content. */
import { CLUSTER_FILES, type ClusterFile } from '../distributions/index.ts';
import { readTextFile } from '../text-file.ts';
import { NeedsAnsible } from './ansible/installed.ts';
import { isProgram, runProgram } from './ansible/program.ts';
import { refuse } from './flaw.ts';
import { INVENTORY_FILE, looksLikeJson, parseTree } from './parse.ts';
import { isMapping, type Tree } from './tree.ts';
import { isVaultText } from './values.ts';

type Source =
  | { format: 'ini'; text: string }
  | { format: 'yaml' | 'list'; tree: Tree }
  | { format: 'cluster-file'; tree: Tree; kind: ClusterFile };

const FIRST_STATEMENT = /^[^\S\n]*([^\s#;].*)/m;
/** A brace, a directive, a document marker, a list item, a key, or a fence pasted with them. */
const YAML_START = /^(?:[{%]|---|```|-\s|[^\s=]+\s*:(?:\s|$))/;

export async function openSource(path: string, workingFolder: string): Promise<Source> {
  if (isProgram(path)) return { format: 'list', tree: await runProgram(path, undefined, workingFolder) };

  const text = readTextFile(path, INVENTORY_FILE);
  if (isVaultText(text)) throw new NeedsAnsible(() => path, 'is encrypted with ansible-vault');
  if (path.endsWith('.toml')) throw new NeedsAnsible(() => path, 'is TOML');
  refuseLookalikes(text, path);
  if (!YAML_START.test(FIRST_STATEMENT.exec(text)?.[1] ?? '')) return { format: 'ini', text };

  const tree = parseTree(text, path);
  const keys = tree.mapping('an inventory');
  if (typeof keys.plugin === 'string') {
    throw new NeedsAnsible(tree.at('plugin').place, 'configures an inventory plugin');
  }
  const kind = CLUSTER_FILES.find((each) => each.detects(keys));
  if (kind) return { format: 'cluster-file', tree, kind };
  return { format: isListing(tree, text) ? 'list' : 'yaml', tree };
}

/** Without this, these files would be read as INI and get a misleading error. */
function refuseLookalikes(text: string, path: string): void {
  if (text.startsWith('//')) refuse(() => `${path}:1`, 'is a comment, which JSON forbids', 'Remove it.');
  if (/^#! ?\//.test(text)) {
    refuse(() => path, 'is a script, but not executable', 'Run `chmod +x` on it, if belay is to run it.');
  }
}

/** A listing has lists of names where a YAML inventory has mappings. */
function isListing(tree: Tree, text: string): boolean {
  const groups = tree.mapping('an inventory');
  const hasLists = (group: unknown): boolean =>
    (isMapping(group) ? [group.hosts, group.children] : [group]).some(Array.isArray);
  return '_meta' in groups || (looksLikeJson(text) && Object.values(groups).some(hasLists));
}
