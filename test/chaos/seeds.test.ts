// A few of the trials that `npm run chaos` runs by the thousand.
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Arena } from './arena.ts';
import { CALM, storyOf } from './mishaps.ts';
import { Trial } from './trial.ts';

const TRIAL_MS = 400_000;

describe('under chaos', () => {
  let arena: Arena;
  beforeAll(async () => void (arena = await Arena.open()));
  afterAll(() => arena.close());

  it.concurrent.each([1, 2, 3, 4])(
    'seed %i ends with every promise kept',
    { timeout: TRIAL_MS },
    async (seed) => {
      expect(await new Trial(arena, `seed-${seed}`, storyOf(seed)).run()).toMatch(
        /^(done|aborted|incomplete)$/,
      );
    },
  );
});

it('the checkers catch a belay that skips its proof', { timeout: TRIAL_MS }, async () => {
  const arena = await Arena.open('skip-the-proof');
  onTestFinished(() => arena.close());
  await expect(new Trial(arena, 'sabotage', CALM).run()).rejects.toMatchObject({ promise: 'proof' });
});
