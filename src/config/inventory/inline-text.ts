import { createHash } from 'node:crypto';

import type { InlineText } from '../../domain/ssh/route.ts';
import type { Place } from './flaw.ts';

/** A key or certificate inside an inventory. Serializing or logging this object does not reveal the text. */
export class InventoryText implements InlineText {
  readonly #text: string;
  readonly #place: Place;

  constructor(text: string, place: Place) {
    this.#text = text;
    this.#place = place;
  }

  get where(): string {
    return this.#place();
  }

  read(): string {
    return this.#text;
  }

  toJSON(): string {
    return `sha256:${createHash('sha256').update(this.#text).digest('hex')}`;
  }
}
