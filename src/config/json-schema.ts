/** belay.yaml's JSON Schema, for editors. Each reader of a value describes itself, so the schema cannot drift. */
import type { z } from 'zod';

export type JsonSchema = Record<string, unknown>;

const PARTS = new WeakMap<z.ZodType, JsonSchema>();

export function described<Reader extends z.ZodType>(reader: Reader, part: JsonSchema): Reader {
  PARTS.set(reader, part);
  return reader;
}

export function partOf(reader: z.ZodType): JsonSchema {
  const part = PARTS.get(reader);
  if (!part) throw new Error('a setting has no description for the JSON Schema');
  return part;
}
