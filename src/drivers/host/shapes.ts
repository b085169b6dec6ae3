import { z } from 'zod';
import { parseJson } from '../../domain/json.ts';

// Shapes for the `key=value` lines that a shell function prints. A key may come any number of times.

export function once<Value>(shape: z.ZodType<Value, string>): z.ZodType<Value> {
  return z.tuple([shape]).transform(([value]) => value);
}

export const text = once(z.string());
/** What the shell function `encoded` printed. */
export const decoded = text.transform((base64) => Buffer.from(base64, 'base64').toString());
export const lines = z.array(z.string()).default([]);
export const flag = once(z.enum(['yes', 'no'])).transform((value) => value === 'yes');

export function json<Value>(shape: z.ZodType<Value>): z.ZodType<Value> {
  return text.transform(parseJson).pipe(shape);
}
