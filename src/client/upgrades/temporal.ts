import { setTimeout as sleep } from 'node:timers/promises';
import { isGrpcServiceError, ServiceError, type Client } from '@temporalio/client';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { connectTemporal, type TemporalService } from '../../worker/service.ts';

const CALL_TIMEOUT_MS = 10_000;
const POLL_INTERVAL_MS = 150;

/** A connection to Temporal whose calls have a deadline, and which can reconnect. */
export class Temporal {
  constructor(public service: TemporalService) {}

  /** Throws `unreachable` if Temporal does not answer, or refuses. */
  async call<T>(work: (client: Client) => Promise<T>, timeoutMs = CALL_TIMEOUT_MS): Promise<T> {
    const { client, address } = this.service;
    try {
      return await client.withDeadline(Date.now() + timeoutMs, () => work(client));
    } catch (error) {
      if (!(error instanceof ServiceError) && !isGrpcServiceError(error)) throw error;
      throw new BelayError('unreachable', `a call to Temporal at ${address} failed`, {
        seen: [messageOf(error.cause ?? error)],
        remedy: 'This does not harm an operation that has begun. See where it stands with belay status.',
      });
    }
  }

  /** An embedded server that was started again may listen on another port. */
  async reconnect(): Promise<void> {
    const stale = this.service;
    this.service = await connectTemporal();
    await stale.close();
  }
}

export async function withTemporal<T>(work: (temporal: Temporal) => Promise<T>): Promise<T> {
  const temporal = new Temporal(await connectTemporal());
  try {
    return await work(temporal);
  } finally {
    await temporal.service.close();
  }
}

/** Polls until `isWanted`, the timeout or the signal, and returns the last result. */
export async function pollUntil<T>(
  look: () => Promise<T>,
  isWanted: (seen: T) => boolean,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<T> {
  const deadlineMs = performance.now() + timeoutMs;
  let seen = await look();
  while (!isWanted(seen) && performance.now() < deadlineMs && !signal?.aborted) {
    await sleep(POLL_INTERVAL_MS);
    seen = await look();
  }
  return seen;
}
