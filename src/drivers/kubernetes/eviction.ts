/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- client-node's models are plain data */
import type { Eviction, Pod } from '../../domain/cluster.ts';
import type { Api } from './api.ts';
import { type Refusal, refusalOf } from './wire/failures.ts';

export async function evict(api: Api, { namespace, name, uid }: Pod): Promise<Eviction> {
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { namespace, name },
    // A StatefulSet's next pod has the same name, and may already serve on another node.
    deleteOptions: { preconditions: { uid } },
  };
  try {
    await api.call(`evict pod ${namespace}/${name}`, ({ core }) =>
      core.createNamespacedPodEviction({ namespace, name, body }),
    );
    return { outcome: 'accepted' };
  } catch (error) {
    const refusal = refusalOf(error);
    const eviction = refusal && meaningOf(refusal);
    if (eviction) return eviction;
    throw error;
  }
}

/** Undefined where the refusal says nothing about this pod. */
function meaningOf({ code, reason, message, causes }: Refusal): Eviction | undefined {
  if (reason === 'NotFound') return { outcome: 'accepted' };
  // The other conflict is a race with another eviction for the budget's counter.
  if (code === 409)
    return /\bUID\b/.test(message) ? { outcome: 'accepted' } : { outcome: 'later', reason: message };
  if (code === 429 || causes.includes('NamespaceTerminating')) return { outcome: 'later', reason: message };
  if (code === 500 && message.includes('more than one PodDisruptionBudget')) {
    return { outcome: 'refused', reason: message };
  }
  return undefined;
}
