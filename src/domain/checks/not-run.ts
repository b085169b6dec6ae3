import { BelayError } from '../errors.ts';
import type { Finding } from '../findings/finding.ts';

/** Turns a failed query into a `check-not-run` warning, so that the check never counts as passed. */
export function ifNotRun(result: unknown, what: string, node?: string): Finding[] {
  if (!(result instanceof BelayError)) return [];
  const { seen = [], remedy = 'Run the command again.' } = result.details;
  const message = `${what}: not checked`;
  const said = [result.message, ...seen].join(': ');
  return [{ id: 'check-not-run', severity: 'warning', node, message, seen: [said], remedy }];
}

/** Judges the query's result, or warns that the query has failed. */
export function unlessNotRun<Data>(
  data: Data | BelayError | undefined,
  what: string,
  judge: (data: Data) => Finding[],
): Finding[] {
  return data === undefined || data instanceof BelayError ? ifNotRun(data, what) : judge(data);
}

/** Treats a failed query as an empty list. Use it only if another check reports that failure. */
export function orNone<Item>(data: Item[] | BelayError | undefined): Item[] {
  return Array.isArray(data) ? data : [];
}
