import { expect, it } from 'vitest';
import { Evictor } from '../../../src/activities/drain/evictor.ts';
import { Attempt } from '../../../src/activities/execution/attempt.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { pod } from '../../domain/support/cluster-states.ts';

const PODS = [pod('web')];

/** A budget blocks the pod. Temporal gives the step to another attempt during the first eviction. */
function replacedDuringDrain(whenBlocked) {
  const calls = [];
  const pods = {
    evict: async () => (calls.push('evict'), { outcome: 'later', reason: 'budget' }),
    delete: async () => (calls.push('delete'), { outcome: 'accepted' }),
    budgetsOf: async () => [{ name: 'web', namespace: 'shop', disruptionsAllowed: 0 }],
  };
  const spec = { ...DEFAULT_SPEC, drain: { whenBlocked }, deadlinesMs: { drain: 0 } };
  const confirmCurrent = async () => {
    if (calls.length > 0) throw new Error('replaced');
  };
  const signal = new AbortController().signal;
  const attempt = new Attempt(() => ({ cluster: { pods } }), spec, 'drain', signal, confirmCurrent);
  return { calls, evictor: new Evictor(attempt, spec, false) };
}

it.each(['wait', 'delete'])(
  'an attempt that was replaced during a drain (%s) removes no pod',
  async (policy) => {
    const { calls, evictor } = replacedDuringDrain(policy);
    const poll = async () => {
      for (let polls = 0; polls < 10; polls++) await evictor.evict(PODS);
    };
    await expect(poll()).rejects.toThrow('replaced');
    expect(calls).toEqual(['evict']);
  },
);
