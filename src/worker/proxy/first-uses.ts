import { appendFileSync, readFileSync } from 'node:fs';

/** Where each sealed start and signal first appeared. Anywhere else, it is a copy that someone has sent again. */
export class FirstUses {
  readonly #places = new Map<string, string>();

  constructor(private readonly path: string) {
    appendFileSync(path, '', { mode: 0o600 });
    for (const line of readFileSync(path, 'utf8').split('\n')) {
      // A line that a full disk or a power cut left unfinished has no full stop.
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
