import { appendFileSync, readFileSync } from 'node:fs';

/** Records where each sealed start and signal first appeared. The same nonce anywhere else is a replay. */
export class FirstUses {
  readonly #places = new Map<string, string>();

  constructor(private readonly path: string) {
    appendFileSync(path, '', { mode: 0o600 });
    for (const line of readFileSync(path, 'utf8').split('\n')) {
      // Skip a line with no final full stop: a full disk or a power cut left it unfinished.
      const [nonce = '', place = '', end] = line.split(' ');
      if (end === '.') this.#places.set(nonce, place);
    }
  }

  isFirst(nonce: string, place: string): boolean {
    if (!this.#places.has(nonce)) {
      appendFileSync(this.path, `\n${nonce} ${place} .`);
      this.#places.set(nonce, place);
    }
    return this.#places.get(nonce) === place;
  }
}
