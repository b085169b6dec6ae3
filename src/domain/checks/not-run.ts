import { BelayError } from '../errors.ts';
import type { Finding } from '../findings/finding.ts';

/** Turns a failed query into a `check-not-run` warning, so that the check never counts as passed. */
export function unlessNotRun<Data>(
  data: Data | BelayError | undefined,
  what: string,
  judge: (data: Data) => Finding[],
): Finding[] {
  if (data === undefined) return [];
  if (!(data instanceof BelayError)) return judge(data);
  const remedy = data.details.remedy ?? 'Run the command again.';
  return [
    {
      id: 'check-not-run',
      severity: 'warning',
      message: `${what}: not checked`,
      seen: [[data.message, ...(data.details.seen ?? [])].join(': ')],
      remedy,
    },
  ];
}

/** Treats a failed query as an empty list. Use it only if another check reports that failure. */
export function orNone<Item>(data: Item[] | BelayError | undefined): Item[] {
  return Array.isArray(data) ? data : [];
}
