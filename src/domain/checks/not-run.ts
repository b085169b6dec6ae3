import { BelayError } from '../errors.ts';
import type { Finding } from '../findings/finding.ts';

/** A check that could not run says so, and never counts as passed. */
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

/** For a check that another has reported as not run, if it failed. */
export function orNone<Item>(data: Item[] | BelayError | undefined): Item[] {
  return Array.isArray(data) ? data : [];
}
