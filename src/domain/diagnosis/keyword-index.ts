const SPACE = 32;
const KEYWORD_LENGTH = 8;
const FILTER_BITS = 16;

/**
 * Finds, in one pass, the items whose keyword occurs in a text, ignoring spaces and line breaks.
 * Trying every pattern on every line instead would take minutes for a large log.
 */
export class KeywordIndex<T> {
  private readonly byHash = new Map<number, T[]>();
  private readonly filter = new Uint8Array(2 ** FILTER_BITS);

  add(keyword: string, item: T): void {
    const characters = keyword.replaceAll(' ', '').split('');
    if (characters.length < KEYWORD_LENGTH) throw new Error(`the keyword "${keyword}" is too short`);
    const hash = characters.reduce((sum, character) => rolled(sum, character.charCodeAt(0)), 0);
    this.byHash.set(hash, [...(this.byHash.get(hash) ?? []), item]);
    this.filter[slotOf(hash)] = 1;
  }

  /** May return false positives, but never misses an item. */
  foundIn(text: string): Set<T> | undefined {
    const { filter } = this;
    let found: Set<T> | undefined;
    let hash = 0;
    for (let at = 0; at < text.length; at += 1) {
      const code = text.charCodeAt(at);
      if (code <= SPACE) continue;
      hash = rolled(hash, code);
      if (filter[slotOf(hash)] === 0) continue;
      for (const item of this.byHash.get(hash) ?? []) (found ??= new Set()).add(item);
    }
    return found;
  }
}

/** A rolling hash of the last eight characters: older ones are shifted out of the 32 bits. */
function rolled(hash: number, code: number): number {
  return (hash << (32 / KEYWORD_LENGTH)) ^ code;
}

function slotOf(hash: number): number {
  return Math.imul(hash, 0x9e3779b1) >>> (32 - FILTER_BITS);
}
