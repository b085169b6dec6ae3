// A few of the trials that `npm run chaos` runs by the thousand.
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Arena } from './arena.ts';
import { CALM, MAINTENANCE, storyOf } from './faults.ts';
import { SABOTAGES } from './sabotage.ts';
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

  it.concurrent.each(Object.keys(MAINTENANCE))(
    '%s keeps them too',
    { timeout: TRIAL_MS },
    async (operation) => {
      expect(await new Trial(arena, operation, storyOf(2, operation)).run()).toMatch(
        /^(done|aborted|incomplete)$/,
      );
    },
  );
});

it.each(['skip-the-proof', 'trust-the-gate', 'delete-for-evict'])(
  'the checkers catch the sabotage %s',
  { timeout: TRIAL_MS },
  async (name) => {
    const { story, breaks } = SABOTAGES[name];
    const arena = await Arena.open(name);
    onTestFinished(() => arena.close());
    await expect(new Trial(arena, name, { ...CALM, ...story }).run()).rejects.toMatchObject({
      promise: breaks,
    });
  },
);
