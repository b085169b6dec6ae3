import { isOutage, messageOf } from '../../domain/errors.ts';
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import type { Access } from '../../domain/spec.ts';
import { type ConnectedDrivers, connectDrivers } from '../wiring.ts';

const IDENTIFY_TIMEOUT_MS = 3_000;

/** Finds out whether some references lead from this machine to a cluster. */
export class Reach {
  #confirmed = false;
  #mismatch: string | undefined;
  /** Kept through an outage, as it remembers a refused key or password and does not hammer the nodes with it. */
  #drivers: ConnectedDrivers | undefined;

  constructor(
    private readonly cluster: ClusterIdentity,
    private readonly access: Access,
  ) {}

  /** Whether the cluster has shown its UID. With no obstacle either, its API has yet to answer. */
  get confirmed(): boolean {
    return this.#confirmed;
  }

  /** Why they do not, if they do not. It looks until the cluster has shown its UID, since files may yet appear. */
  async obstacle(): Promise<string | undefined> {
    if (this.#confirmed) return undefined;
    let timeout: AbortSignal | undefined;
    try {
      const drivers = (this.#drivers ??= await connectDrivers(this.access));
      timeout = AbortSignal.timeout(IDENTIFY_TIMEOUT_MS);
      const { uid } = await drivers.open(timeout).cluster.identify();
      this.#confirmed = uid === this.cluster.uid;
      this.#mismatch = this.#confirmed
        ? undefined
        : `${drivers.server} is another cluster: its UID is ${uid}, not ${this.cluster.uid}`;
    } catch (error) {
      // An API that is down may be waiting for this very upgrade. The worker's pin keeps it off a wrong cluster.
      if (isOutage(error) || timeout?.aborted) return this.#mismatch;
      await this.close();
      return messageOf(error);
    }
    await this.close();
    return this.#mismatch;
  }

  async close(): Promise<void> {
    await this.#drivers?.close();
    this.#drivers = undefined;
  }
}
