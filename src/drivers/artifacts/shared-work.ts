import { abortable } from '../abortable.ts';

/** One piece of work that several callers wait for. It is stopped when the last of them gives up. */
export class SharedWork<T> {
  readonly #stop = new AbortController();
  readonly #result: Promise<T>;
  #waiting = 0;
  #done = false;

  constructor(work: (signal: AbortSignal) => Promise<T>) {
    this.#result = work(this.#stop.signal).finally(() => (this.#done = true));
  }

  get joinable(): boolean {
    return !this.#done && !this.#stop.signal.aborted;
  }

  /** Resolves when the work has ended, in whatever way. */
  async settled(): Promise<void> {
    await Promise.allSettled([this.#result]);
  }

  async join(signal: AbortSignal): Promise<T> {
    this.#waiting += 1;
    try {
      return await abortable(signal, this.#result);
    } finally {
      this.#waiting -= 1;
      if (this.#waiting === 0) this.#stop.abort();
    }
  }
}
