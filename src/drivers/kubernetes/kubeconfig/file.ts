/** Reads one kubeconfig. It holds keys and tokens, so no message quotes it. */
import { statSync } from 'node:fs';

import jsYaml from 'js-yaml';
import { z } from 'zod';

import { BelayError } from '../../../domain/errors.ts';
import { causeOfReadError, readSmallFile } from '../../../files/read.ts';
import { decodeText } from '../../../files/text.ts';
import { ANY_TAG, hasMoreValuesThan, MERGE_KEY, parseYaml, YamlError } from '../../../files/yaml.ts';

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

/** One context, with its cluster and user, takes about 20 values. */
const MAX_VALUES = 200_000;

const KUBECONFIG_YAML = {
  schema: jsYaml.CORE_SCHEMA.extend({ implicit: [MERGE_KEY], explicit: ANY_TAG }),
};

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
  const file = check(fileSchema, documentIn(readText(path), path), path, []);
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
  remedy = 'Correct the file, or name another with --kubeconfig.',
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
    // Refuse a pipe, since the Temporal worker opens this path again later, in another process.
    const stats = statSync(path);
    if (stats.isFile() || stats.isDirectory()) return decodeText(readSmallFile(path, MAX_MIB));
  } catch (error) {
    cause = causeOfReadError(error);
  }
  throw badKubeconfig(path, cause, 'Give --kubeconfig a file that you can read.');
}

function documentIn(text: string, path: string): unknown {
  try {
    const document = parseYaml(text, KUBECONFIG_YAML);
    if (!hasMoreValuesThan(MAX_VALUES, document)) return document;
  } catch (error) {
    throw error instanceof YamlError ? badKubeconfig(path, `line ${error.line} ${error.message}`) : error;
  }
  throw badKubeconfig(path, `it holds more than ${MAX_VALUES} values, with its aliases written out`);
}
