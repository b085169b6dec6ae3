/** Keys and tokens live in a kubeconfig, so no message here quotes one, nor passes on the YAML parser's words. */
import { statSync } from 'node:fs';

import jsYaml from 'js-yaml';
import { z } from 'zod';

import { BelayError } from '../../../domain/errors.ts';
import { causeOfReadError, readSmallFile } from '../../../files/read.ts';
import { decodeText } from '../../../files/text.ts';

/** A cluster, context or user. Its fields are checked only if it is used, as kubectl does. */
export interface Entry {
  name: string;
  /** The file that it came from. Its relative paths start there. */
  path: string;
  section: 'cluster' | 'context' | 'user';
  fields: unknown;
}

export interface KubeconfigFile {
  currentContext?: string;
  entries: Entry[];
}

export const MAX_MIB = 16;

/** A context takes about 20, with its cluster and its user. */
const MAX_VALUES = 200_000;

const MERGE_KEY = new jsYaml.Type('tag:yaml.org,2002:merge', {
  kind: 'scalar',
  resolve: (text) => text === '<<',
});
/** kubectl passes over a tag that it does not know, such as `!!python/unicode`. */
const ANY_TAG = new jsYaml.Type('', { kind: 'scalar', multi: true });
const SCHEMA = jsYaml.CORE_SCHEMA.extend({ implicit: [MERGE_KEY], explicit: [ANY_TAG] });

/** By how js-yaml's reason starts. */
const SYNTAX_ERRORS: [reason: string, cause: string][] = [
  ['tab characters', 'is indented with a tab'],
  ['duplicated mapping key', 'repeats a key'],
  ['nesting exceeded', 'is nested too deep'],
  ['unidentified alias', 'has aliases that lead nowhere'],
];

/** YAML reads a name such as 2024 as a number. */
export const nameSchema = z.union([z.string(), z.number().transform(String)]);

const entriesSchema = z.array(z.looseObject({ name: nameSchema })).nullish();

const fileSchema = z
  .object({
    'current-context': nameSchema.nullish(),
    clusters: entriesSchema,
    contexts: entriesSchema,
    users: entriesSchema,
  })
  .nullable();

export function readKubeconfigFile(path: string): KubeconfigFile {
  const file = check(fileSchema, parseYaml(readText(path), path), path, []);
  const entries = (['cluster', 'context', 'user'] as const).flatMap((section) =>
    (file?.[`${section}s`] ?? []).map((item) => ({ name: item.name, path, section, fields: item[section] })),
  );
  return { currentContext: file?.['current-context'] || undefined, entries };
}

/** To kubectl, a null or an empty string is the same as no field. */
export function fieldsOf<T>({ fields, path, section }: Entry, schema: z.ZodType<T>): T {
  const set = Object.entries(fields ?? {}).filter(([, value]) => value !== null && value !== '');
  return check(schema, Object.fromEntries(set), path, [section]);
}

export function badKubeconfig(
  where: string,
  cause: string,
  remedy = 'Mend it, or name another with --kubeconfig.',
): BelayError {
  return new BelayError('bad-input', `kubeconfig ${where}: ${cause}`, { remedy });
}

function check<T>(schema: z.ZodType<T>, input: unknown, path: string, prefix: string[]): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const keys = result.error.issues.map((issue) => [...prefix, ...issue.path.slice(0, 3)].join('.'));
  if (keys.includes('')) throw badKubeconfig(path, 'this is not a kubeconfig');
  throw badKubeconfig(path, `missing or malformed: ${keys.slice(0, 5).join(', ')}`);
}

function readText(path: string): string {
  let cause = 'is not a plain file';
  try {
    // A pipe will not do: the worker opens this path again later, in another process.
    const stats = statSync(path);
    if (stats.isFile() || stats.isDirectory()) return decodeText(readSmallFile(path, MAX_MIB));
  } catch (error) {
    cause = causeOfReadError(error);
  }
  throw badKubeconfig(path, cause, 'Give --kubeconfig a file that you can read.');
}

/** With js-yaml, since the package yaml takes gigabytes over a file of this size. */
function parseYaml(text: string, path: string): unknown {
  let documents: unknown[];
  try {
    documents = jsYaml.loadAll(text, null, { schema: SCHEMA }).filter((document) => document !== null);
  } catch (error) {
    if (!(error instanceof jsYaml.YAMLException)) throw error;
    const cause = SYNTAX_ERRORS.find(([reason]) => error.reason.startsWith(reason))?.[1];
    const line = (error.mark as jsYaml.Mark | undefined)?.line ?? 0;
    throw badKubeconfig(path, `line ${line + 1} ${cause ?? 'is not valid YAML'}`);
  }
  if (documents.length > 1) throw badKubeconfig(path, 'it holds a second YAML document');
  if (hasTooManyValues(documents[0])) {
    throw badKubeconfig(path, `it holds more than ${MAX_VALUES} values, with its aliases written out`);
  }
  return documents[0] ?? null;
}

function hasTooManyValues(document: unknown): boolean {
  const values = [document];
  for (const value of values) {
    if (typeof value !== 'object' || value === null) continue;
    for (const inner of Object.values(value)) if (values.push(inner) > MAX_VALUES) return true;
  }
  return false;
}
