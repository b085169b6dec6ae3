/** Turns YAML or JSON into a Tree. */
import jsYaml from 'js-yaml';

import { parseYaml, type YamlFile, type YamlKind } from '../yaml-file.ts';
import { LIMITS } from './limits.ts';
import { Tree } from './tree.ts';

export const INVENTORY_FILE: YamlKind = {
  maxMiB: LIMITS.sizeMiB,
  remedy: "Give -i an Ansible inventory or RKE1's cluster.yml.",
  scalars: 'text',
  secret: true,
  lastKeyWins: true,
  maxAliases: LIMITS.mentions,
};

/** Reads as INVENTORY_FILE does: every scalar but null stays text. */
const TEXT_SCHEMA = jsYaml.FAILSAFE_SCHEMA.extend({
  implicit: [
    scalarType('tag:yaml.org,2002:null', /^(?:~|null|Null|NULL|)$/, () => null),
    scalarType('tag:yaml.org,2002:merge', /^<<$/),
  ],
  explicit: [scalarType('!vault', /^/), scalarType('!unsafe', /^/)],
});

/**
 * parseYaml knows lines and words its errors well, but takes seconds over 10,000 hosts. So quicker parsers go
 * first, and it runs only once they fail or a line is asked for.
 */
export function parseTree(given: string, path: string): Tree {
  const text = expandTabs(given);
  let parsed: YamlFile | undefined;
  const thorough = (): YamlFile => (parsed ??= parseYaml(text, path, INVENTORY_FILE));
  const content = parseJson(text) ?? parseYamlQuickly(text) ?? thorough().content;
  return new Tree(content, (keys) => `${path}:${thorough().lineOf(keys)}`);
}

export function parseJson(text: string): Record<string, unknown> | undefined {
  if (!looksLikeJson(text)) return undefined;
  try {
    return JSON.parse(text) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}

export function looksLikeJson(text: string): boolean {
  return /^\s*\{/.test(text);
}

export function isVaultText(text: string): boolean {
  return text.startsWith('$ANSIBLE_VAULT;');
}

function parseYamlQuickly(text: string): unknown {
  // js-yaml lets some stray tabs pass.
  if (/^ *\t[ \t]*[^\s#]/m.test(text)) return undefined;
  try {
    // With `json`, the last of two equal keys wins.
    return jsYaml.load(text, { schema: TEXT_SCHEMA, json: true });
  } catch {
    return undefined;
  }
}

function scalarType(tag: string, pattern: RegExp, construct?: () => unknown): jsYaml.Type {
  const resolve = (text: string | null): boolean => pattern.test(text ?? '');
  return new jsYaml.Type(tag, { kind: 'scalar', resolve, construct });
}

/**
 * YAML forbids indenting with tabs, but where an editor has converted a whole file, the spaces that are left
 * tell a tab's width. A stray tab among spaces could mean any depth, so it stays, for the parser to refuse.
 */
function expandTabs(text: string): string {
  if (!/^\t/m.test(text)) return text;
  const width = [2, 4].find((spaces) => !new RegExp(`^\\t* {${spaces},}[^\\s#]`, 'm').test(text));
  return width ? text.replace(/^\t+/gm, (tabs) => ' '.repeat(width * tabs.length)) : text;
}
