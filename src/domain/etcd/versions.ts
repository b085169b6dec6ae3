/** etcd's requirements for a minor upgrade, wherever its members run. */
import { isOlder, majorOf, minorOf, sameMinor, seriesOf } from '../version.ts';

/** From an earlier patch, 3.6 may bring removed members back, and 3.6 or 3.7 may fail beside the old members. */
const LEAST_BEFORE: Record<string, string | undefined> = { '3.6': '3.5.26', '3.7': '3.6.11' };

/** The patch that every member must run before this step, if `from` is older than that. */
export function patchNeededBefore(from: string, to: string): string | undefined {
  const least = LEAST_BEFORE[seriesOf(to)];
  return least && sameMinor(from, least) && isOlder(from, least) ? least : undefined;
}

export function skipsMinor(from: string, to: string): boolean {
  return majorOf(to) !== majorOf(from) || minorOf(to) > minorOf(from) + 1;
}

export function knowsExperimentalFlags(version: string): boolean {
  return isOlder(version, '3.7.0');
}

export function etcdctlRestores(version: string): boolean {
  return isOlder(version, '3.6.0');
}
