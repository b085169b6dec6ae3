import { setTimeout as sleep } from 'node:timers/promises';
import type { DownloadLimits } from './limits.ts';
import { DownloadError, type Source } from './source.ts';

/** Reads from a source within bounds: on silence, on size, and on attempts. */
export class Transfer {
  readonly #source: Source;
  readonly #limits: DownloadLimits;
  readonly #signal: AbortSignal;

  constructor(source: Source, limits: DownloadLimits, signal: AbortSignal) {
    this.#source = source;
    this.#limits = limits;
    this.#signal = signal;
  }

  /** Each attempt calls `consume` anew, from the first byte. */
  async read<T>(
    url: string,
    maxBytes: number,
    consume: (chunks: AsyncIterable<Buffer>) => Promise<T>,
  ): Promise<T> {
    for (const delayMs of this.#limits.retryDelaysMs) {
      try {
        return await consume(this.#chunks(url, maxBytes));
      } catch (error) {
        if (!(error instanceof DownloadError) || error.retryability === 'lasting') throw error;
      }
      await sleep(delayMs, undefined, { signal: this.#signal });
    }
    return consume(this.#chunks(url, maxBytes));
  }

  async confirm(url: string): Promise<void> {
    const attempt = new AbortController();
    try {
      await this.#unlessStalled(
        url,
        this.#source.confirm(url, AbortSignal.any([this.#signal, attempt.signal])),
      );
    } finally {
      attempt.abort();
    }
  }

  async *#chunks(url: string, maxBytes: number): AsyncIterable<Buffer> {
    const attempt = new AbortController();
    const chunks = this.#source.read(url, AbortSignal.any([this.#signal, attempt.signal]));
    try {
      for (let bytes = 0; ;) {
        const next = await this.#unlessStalled(url, chunks.next());
        if (next.done) return;
        bytes += next.value.length;
        if (bytes > maxBytes) throw this.#tooLarge(url, maxBytes);
        yield next.value;
      }
    } finally {
      attempt.abort();
    }
  }

  /** A race rather than a signal, since a read from a hung network mount cannot be interrupted. */
  async #unlessStalled<T>(url: string, work: Promise<T>): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    const stalled = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(this.#stalled(url)), this.#limits.stallTimeoutMs);
    });
    try {
      return await Promise.race([work, stalled]);
    } finally {
      clearTimeout(timer);
    }
  }

  #stalled(url: string): DownloadError {
    return new DownloadError(
      'download-failed',
      `nothing came from ${this.#source.locate(url)} for ${this.#limits.stallTimeoutMs / 1000} s`,
      'check the source, and the network and any proxy on the way to it',
      'unreachable',
    );
  }

  #tooLarge(url: string, maxBytes: number): DownloadError {
    return new DownloadError(
      'download-corrupt',
      `${this.#source.locate(url)} is larger than the limit of ${maxBytes / 2 ** 20} MiB`,
      `check that it is a copy of ${url}`,
    );
  }
}
