import type { ClusterIdentity } from '../../domain/cluster.ts';
import { isOutage, messageOf } from '../../domain/errors.ts';
import type { Access } from '../../domain/spec.ts';
import { connectWorld } from '../wiring.ts';

const IDENTIFY_TIMEOUT_MS = 3_000;

/**
 * Gives a function that says why these references do not lead from this machine to the cluster, if they do not.
 * It looks afresh until the cluster has shown its UID, since files may yet appear.
 */
export function watchReach(cluster: ClusterIdentity, access: Access): () => Promise<string | undefined> {
  let confirmed = false;
  let mismatch: string | undefined;

  return async () => {
    if (confirmed) return undefined;
    const timeout = AbortSignal.timeout(IDENTIFY_TIMEOUT_MS);
    try {
      const { server, uid } = await identify(access, timeout);
      confirmed = uid === cluster.uid;
      mismatch = confirmed
        ? undefined
        : `${server} is another cluster: its UID is ${uid}, not ${cluster.uid}`;
    } catch (error) {
      // An API that is down may be waiting for this very upgrade. The worker's pin keeps it off a wrong cluster.
      if (!isOutage(error) && !timeout.aborted) return messageOf(error);
    }
    return mismatch;
  };
}

async function identify(access: Access, signal: AbortSignal): Promise<{ server: string; uid: string }> {
  const world = connectWorld(access);
  try {
    const { uid } = await world.open(signal).cluster.identify();
    return { server: world.server, uid };
  } finally {
    await world.close();
  }
}
