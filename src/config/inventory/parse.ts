/** Turns YAML or JSON into a Tree. */
import { OTHER_INVENTORIES } from '../../domain/distributions/settings.ts';
import { parseJson } from '../../domain/json.ts';
import { parseYaml, REPEATED_KEY, YamlError, type YamlOptions } from '../../files/yaml.ts';
import type { FileKind } from '../text-file.ts';
import { lineOf, outlining, type YamlNode } from '../yaml-outline.ts';
import { markDuplicateKeys } from './duplicate-keys.ts';
import { refuse } from './flaw.ts';
import { hasLostKeys, isNestedDeeperThan } from './json-depth.ts';
import { LIMITS } from './limits.ts';
import { INVENTORY_SCHEMA } from './tags.ts';
import { Tree } from './tree.ts';

export const INVENTORY_FILE: FileKind = {
  maxMiB: LIMITS.sizeMiB,
  remedy: `Give -i an Ansible inventory or ${OTHER_INVENTORIES}.`,
};

const TOO_DEEP = `is nested more than ${LIMITS.nesting} deep`;
const SIMPLIFY = 'Write it more plainly.';

const OPTIONS: YamlOptions = {
  schema: INVENTORY_SCHEMA,
  maxDepth: LIMITS.nesting,
  maxTotalMergeKeys: LIMITS.mergedKeys,
  wordings: [
    ['nesting exceeded', TOO_DEEP, SIMPLIFY],
    ['merge keys exceeded', `merges more than ${LIMITS.mergedKeys} keys with <<`, SIMPLIFY],
    ['unknown tag', 'has a YAML tag that Ansible does not know', 'Put a value that starts with ! in quotes.'],
  ],
};

/** An outline takes many times the memory of the content, so it is made only when an error needs a line. */
export function parseTree(given: string, path: string): Tree {
  const text = expandTabs(given);
  const json = parseJsonObject(text, path);
  const content = json && !hasLostKeys(text, json) ? json : contentOf(text, path);
  let outline: { root?: YamlNode } | undefined;
  return new Tree(content, (keys) => {
    outline ??= { root: outlineOf(text) };
    if (outline.root) return `${path}:${lineOf(outline.root, keys)}`;
    return keys.length > 0 ? `${path}: ${keys.map(String).join('.')}` : path;
  });
}

export function parseJsonObject(text: string, where: string): Record<string, unknown> | undefined {
  if (!looksLikeJson(text)) return undefined;
  if (isNestedDeeperThan(text, LIMITS.nesting)) refuse(() => where, TOO_DEEP, SIMPLIFY);
  return parseJson(text) as Record<string, unknown> | undefined;
}

export function looksLikeJson(text: string): boolean {
  return /^\s*\{/.test(text);
}

function contentOf(text: string, path: string): unknown {
  try {
    return load(text);
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    return refuse(() => `${path}:${error.line}`, error.message, error.remedy);
  }
}

function load(text: string): unknown {
  try {
    return parseYaml(text, OPTIONS);
  } catch (error) {
    if (!(error instanceof YamlError) || error.message !== REPEATED_KEY) throw error;
    const listener = outlining((node) => {
      markDuplicateKeys(node);
      node.entries = [];
    });
    // With `json`, js-yaml accepts repeated keys.
    return parseYaml(text, { ...OPTIONS, json: true, listener });
  }
}

/** Undefined for a text with too many values, or for JSON that js-yaml does not read. */
function outlineOf(text: string): YamlNode | undefined {
  let root: YamlNode | undefined;
  let count = 0;
  const listener = outlining((node, isDocument) => {
    if (++count > LIMITS.valuesForLines) throw new RangeError('too many values');
    if (isDocument && (root?.value ?? null) === null) root = node;
  });
  try {
    parseYaml(text, { ...OPTIONS, json: true, listener });
    return root;
  } catch {
    return undefined;
  }
}

/**
 * YAML forbids indenting with tabs. Where an editor has converted a whole file, the remaining spaces show how
 * wide a tab is. A stray tab among spaces could mean any depth, so it is left for js-yaml to refuse.
 */
function expandTabs(text: string): string {
  if (!/^\t/m.test(text)) return text;
  const width = [2, 4].find((spaces) => !new RegExp(`^\\t* {${spaces},}[^\\s#]`, 'm').test(text));
  return width ? text.replace(/^\t+/gm, (tabs) => ' '.repeat(width * tabs.length)) : text;
}
