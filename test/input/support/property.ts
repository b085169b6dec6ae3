// Seeded properties. INPUT_SEED=N replays one case, and INPUT_ROUNDS=N runs N times as many.
import { inspect } from 'node:util';
import { randomFrom } from '../../domain/rollout/virtual-clock.ts';

export class Dice {
  private readonly next: () => number;

  constructor(seed: number) {
    this.next = randomFrom(seed);
    // The first draws of neighbouring seeds lie close together.
    this.next();
    this.next();
  }

  /** Both ends included. */
  int(least: number, most: number): number {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  chance(share = 0.5): boolean {
    return this.next() < share;
  }

  pick<T>(choices: ArrayLike<T>): T {
    return choices[this.int(0, choices.length - 1)];
  }

  maybe<T>(value: T): T | undefined {
    return this.chance() ? value : undefined;
  }

  list<T>(least: number, most: number, make: (index: number) => T): T[] {
    return Array.from({ length: this.int(least, most) }, (_, index) => make(index));
  }

  text(pieces: ArrayLike<string>, least: number, most: number): string {
    return this.list(least, most, () => this.pick(pieces)).join('');
  }

  bytes(least: number, most: number): Buffer {
    return Buffer.from(this.list(least, most, () => this.int(0, 255)));
  }

  shuffled<T>(items: T[]): T[] {
    const keyed = items.map((item) => ({ item, key: this.next() }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }

  /** The text in pieces, cut anywhere. */
  cut<T extends string | Buffer>(whole: T, longest: number): T[] {
    const pieces: T[] = [];
    for (let at = 0; at < whole.length;) pieces.push(whole.slice(at, (at += this.int(1, longest))) as T);
    return pieces;
  }
}

/** Checks `count` generated cases. A failure gives its seed and its case. */
export async function forAll<Case>(
  count: number,
  generate: (dice: Dice) => Case,
  check: (given: Case, dice: Dice) => unknown,
): Promise<void> {
  const { INPUT_SEED, INPUT_ROUNDS = 1 } = process.env;
  const seeds = INPUT_SEED ? [Number(INPUT_SEED)] : Array(count * Number(INPUT_ROUNDS)).keys();
  for (const seed of seeds) {
    const dice = new Dice(seed);
    const given = generate(dice);
    try {
      await check(given, dice);
    } catch (error) {
      error.message += `\nINPUT_SEED=${seed} replays this case: ${inspect(given, { depth: 6 })}`;
      throw error;
    }
  }
}
