import { ActivityNotFoundError } from '@temporalio/client';
import { MockActivityEnvironment } from '@temporalio/testing';
import { describe, expect, it, vi } from 'vitest';
import { activity, batchActivity } from '../../../src/activities/execution/wrapper.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';

const task = { upgradeId: 'upgrade', spec: DEFAULT_SPEC };

describe.each([
  ['a step', (work) => activity(() => undefined, 'gate', work)(task)],
  ['a batch', (work) => batchActivity(() => undefined, 'stage', work)(task, [{ node: { name: 'w1' } }])],
])('%s', (_, run) => {
  function begunAfter(ms: number, isCurrent: boolean) {
    const work = vi.fn(async () => undefined);
    const heartbeat = vi.fn(async () => {
      if (!isCurrent) throw new ActivityNotFoundError('timed out');
    });
    const client = {
      withDeadline: (_, call) => call(),
      withAbortSignal: (_, call) => call(),
      activity: { heartbeat },
    };
    const info = { currentAttemptScheduledTimestampMs: Date.now() - ms };
    return { work, heartbeat, ended: new MockActivityEnvironment(info, { client }).run(() => run(work)) };
  }

  it('does nothing if it lay in a frozen worker until Temporal gave it to another', async () => {
    const { work, ended } = begunAfter(20_000, false);
    await expect(ended).rejects.toThrow('timed out');
    expect(work).not.toHaveBeenCalled();
  });

  it('runs if it has only waited for a worker', async () => {
    const { work, ended } = begunAfter(20_000, true);
    await ended;
    expect(work).toHaveBeenCalledOnce();
  });

  it('asks Temporal nothing while it is fresh', async () => {
    const { heartbeat, ended } = begunAfter(0, true);
    await ended;
    expect(heartbeat).not.toHaveBeenCalled();
  });
});
