/** Turns YAML or JSON into a Tree. */
import jsYaml from 'js-yaml';

import { hasTooManyTokens, NOT_YAML, parseYaml, type YamlFile, type YamlKind } from '../yaml-file.ts';
import { refuse } from './flaw.ts';
import { isNestedDeeperThan } from './json-depth.ts';
import { LIMITS } from './limits.ts';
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

/** Reads as INVENTORY_FILE does: every scalar but null stays text. */
const TEXT_SCHEMA = jsYaml.FAILSAFE_SCHEMA.extend({
  implicit: [
    scalarType('tag:yaml.org,2002:null', /^(?:~|null|Null|NULL|)$/, () => null),
    scalarType('tag:yaml.org,2002:merge', /^<<$/),
  ],
  // Any tag, such as !vault or !unsafe.
  explicit: (['scalar', 'sequence', 'mapping'] as const).map(
    (kind) => new jsYaml.Type('', { kind, multi: true }),
  ),
});

const QUICK_OPTIONS = {
  schema: TEXT_SCHEMA,
  // With `json`, the last of two equal keys wins.
  json: true,
  maxDepth: LIMITS.nesting,
  maxTotalMergeKeys: LIMITS.mergedKeys,
};

const TOO_DEEP = `is nested more than ${LIMITS.nesting} deep`;
const SIMPLIFY = 'Write it more plainly.';

/** By how js-yaml's reason starts. */
const EXCESSES: [reason: string, cause: string][] = [
  ['nesting exceeded', TOO_DEEP],
  ['merge keys exceeded', `merges more than ${LIMITS.mergedKeys} keys with <<`],
];

const STRAY_TAB = /^ *\t[ \t]*[^\s#]/m;

/**
 * parseYaml knows lines and words its errors well, but takes seconds over 10,000 hosts, and gigabytes over the
 * largest files. So quicker parsers go first, and it runs only once they fail or a line is asked for.
 */
export function parseTree(given: string, path: string): Tree {
  const text = expandTabs(given);
  let parsed: YamlFile | undefined;
  let isTooLong: boolean | undefined;
  const thorough = (): YamlFile => (parsed ??= parseYaml(text, path, INVENTORY_FILE));
  const content = parseJson(text, path) ?? parseYamlQuickly(text, path) ?? thorough().content;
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

export function isVaultText(text: string): boolean {
  return text.startsWith('$ANSIBLE_VAULT;');
}

/** Undefined where parseYaml may read more, or say better what is wrong. */
function parseYamlQuickly(text: string, path: string): unknown {
  try {
    const documents = jsYaml.loadAll(text, null, QUICK_OPTIONS).filter((document) => document !== null);
    // js-yaml lets some stray tabs pass.
    return documents.length > 1 || STRAY_TAB.test(text) ? undefined : documents[0];
  } catch (error) {
    const { reason = '', mark } = error as Partial<jsYaml.YAMLException>;
    const place = (): string => `${path}:${(mark?.line ?? 0) + 1}`;
    const excess = EXCESSES.find(([start]) => reason.startsWith(start));
    if (excess) refuse(place, excess[1], SIMPLIFY);
    return hasTooManyTokens(text) ? refuse(place, NOT_YAML.cause, NOT_YAML.remedy) : undefined;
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
