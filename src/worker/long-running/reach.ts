import { isOutage, messageOf } from '../../domain/errors.ts';
import { UID_BY_CA, type ClusterIdentity } from '../../domain/facts/cluster.ts';
import type { Access } from '../../domain/spec.ts';
import { abortAfter } from '../../files/timeout.ts';
import { type ConnectedDrivers, connectDrivers } from '../wiring.ts';

const IDENTIFY_TIMEOUT_MS = 3_000;

/** Checks whether the given access (kubeconfig, inventory) leads from this machine to the cluster. */
export class Reach {
  #confirmed = false;
  #mismatch: string | undefined;
  /** Kept through an outage: the drivers remember a refused key or password, and do not retry it on the nodes. */
  #drivers: ConnectedDrivers | undefined;

  constructor(
    private readonly cluster: ClusterIdentity,
    private readonly access: Access,
  ) {}

  /** Whether the API returned the expected UID. False with no obstacle means that the API has not answered yet. */
  get confirmed(): boolean {
    return this.#confirmed;
  }

  /** Why the cluster cannot be reached, if so. Rechecks until the UID is confirmed, since missing files may appear. */
  async obstacle(): Promise<string | undefined> {
    if (this.#confirmed) return undefined;
    let timeout: AbortSignal | undefined;
    try {
      const drivers = (this.#drivers ??= await connectDrivers(this.access));
      // Such an operation asks no API, and goes on after it has brought the API back.
      if (this.cluster.uid.startsWith(UID_BY_CA)) return undefined;
      timeout = abortAfter(IDENTIFY_TIMEOUT_MS);
      const { uid } = await drivers.open(timeout).cluster.identify();
      this.#confirmed = uid === this.cluster.uid;
      this.#mismatch = this.#confirmed
        ? undefined
        : `${drivers.server} is another cluster: its UID is ${uid}, not ${this.cluster.uid}`;
    } catch (error) {
      // An outage is no obstacle: the API may be down until this upgrade goes on. The pinned UID bars a wrong cluster.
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
