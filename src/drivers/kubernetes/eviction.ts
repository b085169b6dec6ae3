/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- client-node's models are plain data */
import type { V1DeleteOptions } from '@kubernetes/client-node';

import type { Eviction, Pod } from '../../domain/cluster.ts';
import type { Api } from './api.ts';
import { type Refusal, refusalOf } from './wire/failures.ts';

export async function evict(api: Api, pod: Pod, gracePeriodMs?: number): Promise<Eviction> {
  const { namespace, name } = pod;
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { namespace, name },
    deleteOptions: optionsFor(pod, gracePeriodMs),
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

export async function deletePod(api: Api, pod: Pod, gracePeriodMs?: number): Promise<void> {
  const { namespace, name } = pod;
  try {
    await api.call(`delete pod ${namespace}/${name}`, ({ core }) =>
      core.deleteNamespacedPod({ namespace, name, body: optionsFor(pod, gracePeriodMs) }),
    );
  } catch (error) {
    const refusal = refusalOf(error);
    if (!refusal || meaningOf(refusal)?.outcome !== 'accepted') throw error;
  }
}

function optionsFor({ uid }: Pod, gracePeriodMs: number | undefined): V1DeleteOptions {
  return {
    // A StatefulSet's next pod has the same name, and may already serve on another node.
    preconditions: { uid },
    // Rounded up, as 0 would remove the pod from the API while it still runs.
    gracePeriodSeconds: gracePeriodMs && Math.ceil(gracePeriodMs / 1000),
  };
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
