import { expect, it } from 'vitest';
import { visitsOf } from '../../../src/domain/plan/plan.ts';
import { newRollout, recordStart } from '../../../src/domain/rollout/rollout.ts';
import { statusOf } from '../../../src/domain/rollout/status.ts';
import { planOf } from './virtual-clock.ts';

const MINUTE_MS = 60_000;

/** Past the canary, with 120 workers to go at a minute each, of which some have just begun. */
function minutesLeft(limit: number, inFlight: number, fields = {}, nowMs = 0) {
  const [canary, ...others] = visitsOf(planOf(Array(121).fill('a'), { maxUnavailable: limit }).plan);
  const rollout = { ...newRollout(121), stage: 'rolling' as const };
  rollout.states.fill('waiting')[canary.index] = 'done';
  rollout.pace[others[0].phase] = { visits: 1, totalMs: MINUTE_MS };
  for (const visit of others.slice(0, inFlight)) recordStart(rollout, 'u', visit, 'upgrade', 0);
  return statusOf([canary, ...others], { ...rollout, ...fields }, limit, nowMs).leftMs / MINUTE_MS;
}

it.each([
  ['maxUnavailable, where that is used', 10, 10, 12],
  ['maxUnavailable, while one slot is being refilled', 10, 9, 12],
  ['maxUnavailable, before any node shows otherwise', 10, 0, 12],
  ['the nodes at work, where something else holds the rest back', 60, 3, 30],
])('the time left goes by %s', (_, limit, inFlight, minutes) => {
  expect(minutesLeft(limit, inFlight)).toBe(minutes);
});

it.each([{ paused: true }, { awaitsWindow: true }, { unapproved: 5 }])(
  'the time left does not swell as the nodes run down with %j',
  (fields) => {
    expect(minutesLeft(60, 3, fields)).toBe(2);
  },
);

it('the time left does not swell as a phase runs out of nodes', () => {
  const states = ['done', 'active', ...Array(119).fill('unstaged')];
  expect(minutesLeft(60, 1, { states })).toBe(2);
});

it('a node that is late is expected to take as long again as it is late', () => {
  expect(minutesLeft(1, 1, {}, 11 * MINUTE_MS)).toBe(119 + 10);
});
