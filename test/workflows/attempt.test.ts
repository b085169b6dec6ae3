import { afterEach, expect, it, vi } from 'vitest';
import { Attempt } from '../../src/activities/attempt.ts';
import { BelayError } from '../../src/domain/errors.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';

afterEach(() => void vi.restoreAllMocks());

/** Each try takes that many minutes, and is then cut off. The one after the last succeeds. */
function cutOffAfter(minutes: number[]) {
  let nowMs = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => nowMs);
  const spec = { ...DEFAULT_SPEC, pollIntervalMs: 1 };
  return new Attempt(() => undefined, spec, 'stage', new AbortController().signal).run(async () => {
    if (minutes.length === 0) return 'done';
    nowMs += minutes.shift() * 60_000;
    throw new BelayError('unreachable', 'w1 gives no answer');
  });
}

it('does not count a long upload as part of the outage that ends it', async () => {
  expect(await cutOffAfter([8, 1, 1])).toBe('done');
});

it('gives up on an outage that lasts', async () => {
  await expect(cutOffAfter([1, 1, 1, 1, 1, 1])).rejects.toThrow('gave up after 5m');
});
