import { afterEach, expect, it, vi } from 'vitest';
import { Attempt } from '../../../src/activities/execution/attempt.ts';
import { BelayError } from '../../../src/domain/errors.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';

afterEach(() => void vi.restoreAllMocks());

/** Each try takes that many minutes, and is then cut off. The one after the last succeeds. */
function cutOffAfter(stepLog: number[]) {
  let nowMs = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => nowMs);
  const spec = { ...DEFAULT_SPEC, pollIntervalMs: 1 };
  return new Attempt(() => undefined, spec, 'stage', new AbortController().signal).run(async () => {
    if (stepLog.length === 0) return 'done';
    nowMs += stepLog.shift() * 60_000;
    throw new BelayError('unreachable', 'w1 gives no answer');
  });
}

it('does not count a long upload as part of the outage that ends it', async () => {
  expect(await cutOffAfter([8, 1, 1])).toBe('done');
});

it('gives up on an outage that lasts', async () => {
  await expect(cutOffAfter([1, 1, 1, 1, 1, 1])).rejects.toThrow('gave up after 5m');
});

/** A proof of 5 minutes whose looks take one each. Gives how it ended, and after how many looks. */
async function proofOn(slowness: () => Promise<number>, wellAtLook = Infinity) {
  let [nowMs, looks] = [0, 0];
  vi.spyOn(performance, 'now').mockImplementation(() => nowMs);
  const drivers = { host: () => ({ machine: { slowness } }) };
  const spec = { ...DEFAULT_SPEC, pollIntervalMs: 1 };
  const attempt = new Attempt(() => drivers, spec, 'prove', new AbortController().signal, undefined, {
    name: 'w1',
  });
  const look = async () => {
    nowMs += 60_000;
    return ++looks < wellAtLook ? { message: 'the kubelet fails its health check' } : undefined;
  };
  const ending = await attempt.until('node-failed', look).then(
    () => 'proved',
    ({ kind, message }) => `${kind}: ${message}`,
  );
  return [ending, looks];
}

it('fails a prompt node at its deadline, and a slow one at a multiple of it', async () => {
  const failed = 'node-failed: the kubelet fails its health check';
  expect(await proofOn(async () => 1)).toEqual([`${failed} (gave up after 5m)`, 6]);
  expect(await proofOn(async () => 3)).toEqual([`${failed} (gave up after 15m)`, 16]);
  expect(await proofOn(async () => 3, 12)).toEqual(['proved', 12]);
});

it('gives no verdict on a node that is too slow to be judged', async () => {
  const tooSlow = () => Promise.reject(new BelayError('unreachable', 'too slow'));
  expect(await proofOn(tooSlow)).toEqual(['unreachable: too slow', 5]);
});
