import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Job, JobState } from '../domain/drivers/job.ts';

/** Wraps a synchronous state change so that it behaves like a network call. */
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

/** Wraps a change as a job that takes `beats` times beatMs. The change returns an error line if it fails. */
export type Jobs = <Inputs extends unknown[]>(
  effect: (job: Job, ...inputs: Inputs) => string | undefined,
  beats?: number,
) => (job: Job, ...inputs: Inputs) => Promise<JobState>;
