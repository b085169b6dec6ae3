import { BelayError } from '../errors.ts';
import type { Finding } from '../findings/finding.ts';


/** A check that could not run says so, and never counts as passed. */
export function judging<Sight>(
  sight: Sight | BelayError | undefined,
  what: string,
  judge: (sight: Sight) => Finding[],
): Finding[] {
  if (sight === undefined) return [];
  if (!(sight instanceof BelayError)) return judge(sight);
  const remedy = sight.details.remedy ?? 'Run the command again.';
  return [
    {
      id: 'check-not-run',
      severity: 'warning',
      message: `${what}: not checked`,
      seen: [[sight.message, ...(sight.details.seen ?? [])].join(': ')],
      remedy,
    },
  ];
}

/** For a check that another has reported as not run, if it failed. */
export function orNone<Item>(sight: Item[] | BelayError | undefined): Item[] {
  return Array.isArray(sight) ? sight : [];
}
