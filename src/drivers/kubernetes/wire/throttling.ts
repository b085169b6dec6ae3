/** A busy API server answers 429, and says when to ask again. */
import { setTimeout as sleep } from 'node:timers/promises';

import type { Answer } from './failures.ts';

const MAX_REPEATS = 10;
/** The total of all waits. A step allows one call 90 s beyond its deadline. */
const LONGEST_WAIT_MS = 60_000;

/** Repeats the request while the API answers 429 with Retry-After. Returns the last answer. */
export async function waitingOutThrottling<Given extends Answer>(
  ask: () => Promise<Given>,
  signal: AbortSignal,
): Promise<Given> {
  let waitedMs = 0;
  for (let repeats = 0; ; repeats++) {
    const answer = await ask();
    if (answer.code !== 429 || !/^\d+$/.test(answer.retryAfter ?? '')) return answer;
    const waitMs = Number(answer.retryAfter) * 1000;
    waitedMs += waitMs;
    if (repeats === MAX_REPEATS || waitedMs > LONGEST_WAIT_MS) return answer;
    await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}

/** Only such requests are repeated. A write is retried by its step, which first checks that it may still write. */
export function storesNothing({ method, url }: { method: string; url: string }): boolean {
  if (method === 'GET') return true;
  const { pathname, searchParams } = new URL(url);
  return searchParams.has('dryRun') || pathname.endsWith('/selfsubjectaccessreviews');
}
