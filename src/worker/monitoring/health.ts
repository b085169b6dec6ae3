/** Several looks in a row, so that one slow answer restarts no container. */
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

  /** Undefined while all is well. */
  complaint(): string | undefined {
    const reason = this.#failure === undefined ? '' : `: ${this.#failure}`;
    if (this.#answeredAtMs === undefined) return `Temporal has not answered yet${reason}`;
    const silenceMs = performance.now() - this.#answeredAtMs;
    if (silenceMs <= LONGEST_SILENCE_MS) return undefined;
    return `Temporal has not answered for ${Math.round(silenceMs / 1000)} s${reason}`;
  }
}
