import { setTimeout as sleep } from 'node:timers/promises';

/** Looks until the answer is truthy, and gives that answer, or undefined once the time is up. */
export async function waitFor<T>(
  timeoutMs: number,
  look: () => T | false | undefined | Promise<T | false | undefined>,
  intervalMs = 50,
): Promise<T | undefined> {
  const endMs = performance.now() + timeoutMs;
  for (;;) {
    const answer = await look();
    if (answer) return answer;
    if (performance.now() >= endMs) return undefined;
    // Uneven, so that rivals for a lock fall out of step.
    await sleep(intervalMs * (0.5 + Math.random()));
  }
}

/** Sleeps, unless the signal fires first. */
export async function pause(durationMs: number, signal: AbortSignal): Promise<void> {
  await sleep(durationMs, undefined, { signal }).catch(() => undefined);
}
