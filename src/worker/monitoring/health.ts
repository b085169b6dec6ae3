/** Spans several polls, so one slow answer does not restart the container. */
const LONGEST_SILENCE_MS = 20_000;

/** Whether Temporal has answered lately. */
export class Health {
  #answeredAtMs: number | undefined;
  #failure: string | undefined;

  noteAnswer(): void {
    this.#answeredAtMs = performance.now();
    this.#failure = undefined;
  }

  noteFailure(reason: string): void {
    this.#failure = reason;
  }

  /** Why the worker is unhealthy, or undefined if it is healthy. */
  complaint(): string | undefined {
    const reason = this.#failure === undefined ? '' : `: ${this.#failure}`;
    if (this.#answeredAtMs === undefined) return `Temporal has not answered yet${reason}`;
    const silenceMs = performance.now() - this.#answeredAtMs;
    if (silenceMs <= LONGEST_SILENCE_MS) return undefined;
    return `Temporal has not answered for ${Math.round(silenceMs / 1000)} s${reason}`;
  }
}
