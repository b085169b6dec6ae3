/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- client-node's models are plain data */
import type { V1DeleteOptions } from '@kubernetes/client-node';

import type { Eviction } from '../../domain/drivers/cluster.ts';
import type { Pod } from '../../domain/facts/cluster.ts';
import type { Api } from './api.ts';
import { isDenial, type Refusal, refusalOf } from './wire/failures.ts';

export function evict(api: Api, pod: Pod, gracePeriodMs?: number): Promise<Eviction> {
  const { namespace, name } = pod;
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { namespace, name },
    deleteOptions: optionsFor(pod, gracePeriodMs),
  };
  return outcomeOf(
    api.call(`evict pod ${namespace}/${name}`, ({ core }) =>
      core.createNamespacedPodEviction({ namespace, name, body }),
    ),
  );
}

export function deletePod(api: Api, pod: Pod, gracePeriodMs?: number): Promise<Eviction> {
  const { namespace, name } = pod;
  return outcomeOf(
    api.call(`delete pod ${namespace}/${name}`, ({ core }) =>
      core.deleteNamespacedPod({ namespace, name, body: optionsFor(pod, gracePeriodMs) }),
    ),
  );
}

async function outcomeOf(request: Promise<unknown>): Promise<Eviction> {
  try {
    await request;
    return { outcome: 'accepted' };
  } catch (error) {
    const refusal = refusalOf(error);
    const eviction = refusal && meaningOf(refusal);
    if (eviction) return eviction;
    throw error;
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
function meaningOf(refusal: Refusal): Eviction | undefined {
  const { code, reason, message, causes } = refusal;
  // Check webhooks first, as they may use any status code. This drain may have evicted an unreachable webhook's pod.
  if (isDenial(refusal) || message.includes('failed calling webhook "'))
    return { outcome: 'denied', reason: message };
  if (reason === 'NotFound') return { outcome: 'accepted' };
  // A UID conflict means that the pod is gone. Any other is a race with another eviction for the disruption budget.
  if (code === 409)
    return /\bUID\b/.test(message) ? { outcome: 'accepted' } : { outcome: 'later', reason: message };
  if (code === 429 || causes.includes('NamespaceTerminating')) return { outcome: 'later', reason: message };
  if (code === 500 && message.includes('more than one PodDisruptionBudget')) {
    return { outcome: 'refused', reason: message };
  }
  // The API says this if a budget's count is negative, it lists too many disrupted pods, or writes to it conflict.
  if (/^poddisruptionbudget\S* ".*" is forbidden|couldn't update PodDisruptionBudget/.test(message))
    return { outcome: 'later', reason: message };
  return undefined;
}
