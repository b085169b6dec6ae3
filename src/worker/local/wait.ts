import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until the result is truthy and returns it. Returns undefined on timeout. */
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
    // Jitter, so processes that compete for a lock do not retry in step.
    await sleep(intervalMs * (0.5 + Math.random()));
  }
}

/** Sleeps, unless the signal fires first. */
export async function pause(durationMs: number, signal: AbortSignal): Promise<void> {
  await sleep(durationMs, undefined, { signal }).catch(() => undefined);
}
