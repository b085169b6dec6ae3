/** The forms in which belay.yaml groups its values. */
import { z } from 'zod';

import { described, partOf } from './json-schema.ts';
import { nearest } from './nearest.ts';
import { quote } from './problems.ts';

type Shape = Record<string, z.ZodType>;

/** These readers decide what a key with no value means. For all others, such a key counts as not given. */
const JUDGES_NULL = new WeakSet<z.ZodType>();

export function section<S extends Shape>(shape: S): z.ZodType<{ [K in keyof S]?: z.output<S[K]> }> {
  const known = Object.keys(shape);
  const keysHere = `The keys here are ${known.join(', ')}.`;

  const reader = z.unknown().transform((input, context) => {
    const refuse = (path: string[], message: string, remedy: string): void =>
      context.addIssue({ code: 'custom', path, message, params: { remedy } });
    if (typeof input !== 'object' || input === null || Array.isArray(input)) {
      refuse([], 'must hold lines of the form "key: value"', keysHere);
      return z.NEVER;
    }

    const output: Record<string, unknown> = {};
    for (const [key, entry] of Object.entries(input)) {
      const schema = known.includes(key) ? shape[key] : undefined;
      if (!schema) {
        const meant = nearest(key, known);
        refuse([key], 'unknown key', meant ? `Did you mean ${meant}, not ${quote(key)}?` : keysHere);
      } else if (entry !== undefined && (entry !== null || JUDGES_NULL.has(schema))) {
        const result = schema.safeParse(entry);
        result.error?.issues.forEach((issue) => context.addIssue({ ...issue, path: [key, ...issue.path] }));
        output[key] = result.data;
      }
    }
    return output as { [K in keyof S]?: z.output<S[K]> };
  });
  const properties = Object.fromEntries(Object.entries(shape).map(([key, each]) => [key, partOf(each)]));
  return described(reader, { type: 'object', additionalProperties: false, properties });
}

/** A lone value is a list of one. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  const reader = z.preprocess((input): unknown => (Array.isArray(input) ? input : [input]), z.array(item));
  return described(reader, { anyOf: [{ type: 'array', items: partOf(item) }, partOf(item)] });
}

/** For a list whose absence means "all". An empty list is refused, since a script may have selected nothing. */
export function oneOrMore<T>(item: z.ZodType<T>, remedy: string): z.ZodType<T[]> {
  const reader = z
    .preprocess((input): unknown => input ?? [], listOf(item))
    .refine(({ length }) => length > 0, { error: 'is empty', params: { remedy } });
  JUDGES_NULL.add(reader);
  return described(reader, { anyOf: [{ type: 'array', items: partOf(item), minItems: 1 }, partOf(item)] });
}

/** A section whose keys are those of Kubernetes' labels. */
export function byLabel<T>(item: z.ZodType<T>): z.ZodType<Record<string, T>> {
  const reader = z.unknown().transform((input, context) => {
    const keys = Object.keys(Object(input) as object).filter((key) => /^[a-z\d][\w./-]*$/i.test(key));
    const result = section(Object.fromEntries(keys.map((key) => [key, item]))).safeParse(input);
    result.error?.issues.forEach((issue) => context.addIssue({ ...issue }));
    return result.data as Record<string, T>;
  });
  return described(reader, { type: 'object', additionalProperties: partOf(item) });
}

/** A section whose keys depend on each other. `read` returns the parsed entry, or an error message. */
export function entryOf<S extends Shape, T extends object>(
  shape: S,
  read: (given: { [K in keyof S]?: z.output<S[K]> }) => T | string,
): z.ZodType<T> {
  const keys = section(shape);
  const reader = keys.transform((given, context) => {
    const entry = read(given);
    if (typeof entry !== 'string') return entry;
    context.addIssue({
      code: 'custom',
      message: entry,
      params: { remedy: `The keys here are ${Object.keys(shape).join(', ')}.` },
    });
    return z.NEVER;
  });
  return described(reader, partOf(keys));
}

export function fewOf<T>(most: number, item: z.ZodType<T>): z.ZodType<T[]> {
  const list = listOf(item);
  const params = { remedy: 'Join some of them.' };
  return described(
    list.refine(({ length }) => length <= most, { error: `has more than ${most} entries`, params }),
    partOf(list),
  );
}
