/** Keys and tokens live in a kubeconfig, so no message here quotes one, nor passes on the YAML parser's words. */
import { readFileSync, statSync } from 'node:fs';

import { type Document, type ErrorCode, isScalar, parseAllDocuments } from 'yaml';
import { z } from 'zod';

import { BelayError } from '../../../domain/errors.ts';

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

const MAX_MIB = 16;

const SYNTAX_ERRORS: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'is indented with a tab',
  DUPLICATE_KEY: 'repeats a key',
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

/** Why a file could not be read, without its path. */
export function causeOfReadError(error: unknown): string {
  const { code = 'unknown error' } = error as NodeJS.ErrnoException;
  return { ENOENT: 'no such file', EACCES: 'permission denied', EISDIR: 'it is a folder' }[code] ?? code;
}

function check<T>(schema: z.ZodType<T>, input: unknown, path: string, prefix: string[]): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const keys = result.error.issues.map((issue) => [...prefix, ...issue.path.slice(0, 3)].join('.'));
  if (keys.includes('')) throw badKubeconfig(path, 'this is not a kubeconfig');
  throw badKubeconfig(path, `missing or malformed: ${keys.slice(0, 5).join(', ')}`);
}

function readText(path: string): string {
  let bytes: Buffer;
  try {
    const stats = statSync(path);
    // Not a pipe either: the worker opens this path again, later and in another process.
    if (!stats.isFile())
      throw badKubeconfig(path, stats.isDirectory() ? 'it is a folder' : 'not a plain file');
    if (stats.size > MAX_MIB * 1024 * 1024) throw badKubeconfig(path, `larger than ${MAX_MIB} MiB`);
    bytes = readFileSync(path);
  } catch (error) {
    if (error instanceof BelayError) throw error;
    throw badKubeconfig(path, causeOfReadError(error), 'Give --kubeconfig a file that you can read.');
  }
  // PowerShell's `>` writes UTF-16.
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

function parseYaml(text: string, path: string): unknown {
  const refusal = (offset: number, cause: string): BelayError =>
    badKubeconfig(path, `line ${text.slice(0, offset).split('\n').length} ${cause}`);

  const documents = parseAllDocuments(text, { logLevel: 'error', merge: true, prettyErrors: false });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) throw refusal(error.pos[0], SYNTAX_ERRORS[error.code] ?? 'is not valid YAML');
  const [document, second] = documents.filter((each) => !isBlank(each));
  if (second) throw refusal(second.range[0], 'starts a second YAML document');
  try {
    return document?.toJS() ?? null;
  } catch {
    throw badKubeconfig(path, 'its aliases lead nowhere or expand too far');
  }
}

function isBlank({ contents }: Document): boolean {
  return contents === null || (isScalar(contents) && contents.value === null);
}
