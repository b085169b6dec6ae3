import { setImmediate as yieldTurn } from 'node:timers/promises';

/** Wraps a synchronous change of state as a call over a network. */
export type Answering = <Inputs extends unknown[], Result>(
  answer: (...inputs: Inputs) => Result,
) => (...inputs: Inputs) => Promise<Result>;

/** `requireLink` throws while the other end cannot be reached. */
export function answering(signal: AbortSignal, requireLink: () => void): Answering {
  return (answer) =>
    async (...inputs) => {
      await yieldTurn();
      signal.throwIfAborted();
      requireLink();
      return answer(...inputs);
    };
}
