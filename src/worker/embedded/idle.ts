import { BelayError } from '../../domain/errors.ts';

const DEFAULT_IDLE_SECONDS = 600;
const LONGEST_WORKER_IDLE_MS = 30_000;

/** How long the server keeps running with no client. */
export function serverIdleMs(): number {
  const seconds = Number(process.env.BELAY_IDLE_SECONDS || DEFAULT_IDLE_SECONDS);
  if (seconds > 0) return seconds * 1000;
  throw new BelayError('bad-input', 'BELAY_IDLE_SECONDS must be a number above 0', {
    remedy: `Unset it for the default of ${DEFAULT_IDLE_SECONDS}.`,
  });
}

/** How long a worker keeps running with no open upgrade. It must cover the gap until a new upgrade starts. */
export function workerIdleMs(): number {
  return Math.min(serverIdleMs(), LONGEST_WORKER_IDLE_MS);
}
