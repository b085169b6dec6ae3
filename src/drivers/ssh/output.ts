import { START_MARK } from './launch.ts';

const KEPT_PREAMBLE_BYTES = 4096;

/** Splits one of a session's streams at the start mark. */
export class MarkedOutput {
  #preamble = Buffer.alloc(0);
  #started = false;
  #onStart = (): void => undefined;
  /** Never settles if the program never runs. */
  readonly start = new Promise<void>((resolve) => (this.#onStart = resolve));

  /** `onPreamble` is given the preamble each time that it grows. */
  constructor(private readonly onPreamble?: (preamble: string) => void) {}

  get started(): boolean {
    return this.#started;
  }

  /** The end of what came before the mark. */
  get preamble(): string {
    return this.#preamble.toString();
  }

  /** The part of the chunk that the program printed. */
  programPart(chunk: Buffer): Buffer {
    if (this.#started) return chunk;
    const bytes = Buffer.concat([this.#preamble, chunk]);
    const markAt = bytes.indexOf(START_MARK);
    this.#started = markAt >= 0;
    this.#preamble = bytes.subarray(0, this.#started ? markAt : undefined).subarray(-KEPT_PREAMBLE_BYTES);
    if (this.#started) this.#onStart();
    else this.onPreamble?.(this.preamble);
    return bytes.subarray(this.#started ? markAt + START_MARK.length : bytes.length);
  }
}
