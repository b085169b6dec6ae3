/** Turns YAML or JSON into a Tree. */
import jsYaml from 'js-yaml';

import { hasTooManyTokens, NOT_YAML, parseYaml, type YamlFile, type YamlKind } from '../yaml-file.ts';
import { markingDuplicates } from './duplicate-keys.ts';
import { refuse } from './flaw.ts';
import { hasLostKeys, isNestedDeeperThan } from './json-depth.ts';
import { LIMITS } from './limits.ts';
import { INVENTORY_SCHEMA } from './tags.ts';
import { Tree } from './tree.ts';

export const INVENTORY_FILE: YamlKind = {
  maxMiB: LIMITS.sizeMiB,
  remedy: "Give -i an Ansible inventory or RKE1's cluster.yml.",
  scalars: 'text',
  secret: true,
  lastKeyWins: true,
  maxAliases: LIMITS.mentions,
  maxTokens: LIMITS.tokensForLines,
};

const OPTIONS = {
  schema: INVENTORY_SCHEMA,
  maxDepth: LIMITS.nesting,
  maxTotalMergeKeys: LIMITS.mergedKeys,
};

const TOO_DEEP = `is nested more than ${LIMITS.nesting} deep`;
const SIMPLIFY = 'Write it more plainly.';

/** By how js-yaml's reason starts. */
const REFUSALS: [reason: string, cause: string, remedy: string][] = [
  ['nesting exceeded', TOO_DEEP, SIMPLIFY],
  ['merge keys exceeded', `merges more than ${LIMITS.mergedKeys} keys with <<`, SIMPLIFY],
  ['unknown tag', 'has a YAML tag that Ansible does not know', 'Put a value that starts with ! in quotes.'],
];

const STRAY_TAB = /^ *\t[ \t]*[^\s#]/m;

/**
 * parseYaml knows lines and words its errors well, but takes seconds over 10,000 hosts, and gigabytes over the
 * largest files. So quicker parsers give the content, and it runs only once they fail or a line is asked for.
 */
export function parseTree(given: string, path: string): Tree {
  const text = expandTabs(given);
  let parsed: YamlFile | undefined;
  let isTooLong: boolean | undefined;
  const thorough = (): YamlFile => (parsed ??= parseYaml(text, path, INVENTORY_FILE));
  const json = parseJson(text, path);
  const content = json && !hasLostKeys(text, json) ? json : contentOf(text, path, thorough);
  return new Tree(content, (keys) => {
    isTooLong ??= hasTooManyTokens(text, LIMITS.tokensForLines);
    if (!isTooLong) return `${path}:${thorough().lineOf(keys)}`;
    return keys.length > 0 ? `${path}: ${keys.map(String).join('.')}` : path;
  });
}

export function parseJson(text: string, where: string): Record<string, unknown> | undefined {
  if (!looksLikeJson(text)) return undefined;
  if (isNestedDeeperThan(text, LIMITS.nesting)) refuse(() => where, TOO_DEEP, SIMPLIFY);
  try {
    return JSON.parse(text) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}

export function looksLikeJson(text: string): boolean {
  return /^\s*\{/.test(text);
}

/** `check` throws if it can say better what is wrong. */
function contentOf(text: string, path: string, check: () => unknown): unknown {
  let documents: unknown[];
  try {
    documents = load(text).filter((document) => document !== null);
  } catch (error) {
    const { reason = '', mark } = error as Partial<jsYaml.YAMLException>;
    const place = (): string => `${path}:${(mark?.line ?? 0) + 1}`;
    const refusal = REFUSALS.find(([start]) => reason.startsWith(start));
    if (refusal) refuse(place, refusal[1], refusal[2]);
    if (!hasTooManyTokens(text)) check();
    return refuse(place, NOT_YAML.cause, NOT_YAML.remedy);
  }
  // js-yaml lets some stray tabs pass.
  if (documents.length > 1 || STRAY_TAB.test(text)) check();
  return documents[0] ?? null;
}

function load(text: string): unknown[] {
  try {
    return jsYaml.loadAll(text, null, OPTIONS);
  } catch (error) {
    if ((error as Partial<jsYaml.YAMLException>).reason !== 'duplicated mapping key') throw error;
    // With `json`, js-yaml accepts equal keys.
    return jsYaml.loadAll(text, null, { ...OPTIONS, json: true, listener: markingDuplicates() });
  }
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
