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

  /** The signal must not have fired yet. */
  join(signal: AbortSignal): Promise<T> {
    this.#waiting += 1;
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        reject(signal.reason as Error);
        this.#waiting -= 1;
        if (this.#waiting === 0) this.#stop.abort();
      };
      signal.addEventListener('abort', leave);
      void this.#result.then(resolve, reject).finally(() => signal.removeEventListener('abort', leave));
    });
  }
}
