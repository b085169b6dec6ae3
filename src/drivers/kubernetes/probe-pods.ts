/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- client-node's models are plain data */
import type { CoreV1Event, V1Pod } from '@kubernetes/client-node';

import type { ProbePods } from '../../domain/drivers/cluster.ts';
import { BelayError } from '../../domain/errors.ts';
import type { ProbePod, Pod } from '../../domain/facts/cluster.ts';
import { type Api, KUBE_SYSTEM } from './api.ts';
import { timeMs } from './metadata.ts';
import { toPod } from './pod-view.ts';
import { PROBE_POD_LABEL, probePodManifest } from './probe-pod-manifest.ts';
import { RESOURCES, resourcesAskedFor } from './probe-pod-resources.ts';
import { isConflict, isNotFound, oneLine, type Refusal, refusalOf } from './wire/failures.ts';

const MAX_WARNINGS = 5;
/** Each refusal names the demands of only one LimitRange, so it may take several tries to meet them all. */
const MAX_REFUSALS = 4;

// An API server that has just started answers 403 too, until its RBAC and admission caches have filled.
const NOT_ABOUT_THE_POD = /User ".*" cannot |not yet ready to handle request/;

export function probePodsOf(api: Api): ProbePods {
  return {
    admit: async (probePod) => (await create(api, probePod, 'All')).status?.qosClass,

    start: async (probePod) => toPod(await create(api, probePod)),

    stop: (pod) => remove(api, pod),

    async discard(node) {
      const selection = {
        namespace: KUBE_SYSTEM,
        labelSelector: `${PROBE_POD_LABEL}=true`,
        fieldSelector: `spec.nodeName=${node}`,
      };
      const probePods = await api.list(
        `list the probe pods on ${node}`,
        ({ core }, paging) => core.listNamespacedPod({ ...paging, ...selection }),
        toPod,
      );
      for (const pod of probePods) await remove(api, pod, 0);
    },

    async warnings({ namespace, name, uid }) {
      const fieldSelector = `involvedObject.uid=${uid},type=Warning`;
      const warnings = await api.list(
        `list the events of pod ${namespace}/${name}`,
        ({ core }, paging) => core.listNamespacedEvent({ ...paging, namespace, fieldSelector }),
        toWarning,
      );
      return warnings
        .sort((a, b) => a.atMs - b.atMs)
        .slice(-MAX_WARNINGS)
        .map(({ text }) => text);
    },
  };
}

async function create(api: Api, probePod: ProbePod, dryRun?: 'All'): Promise<V1Pod> {
  const what = `a ${probePod.qosClass} probe pod on ${probePod.node}`;
  let resources = RESOURCES[probePod.qosClass];
  for (let refusals = 0; ; refusals++) {
    const body = probePodManifest(probePod, resources);
    try {
      return await api.call(`create ${what}`, ({ core }) =>
        core.createNamespacedPod({ namespace: KUBE_SYSTEM, body, dryRun }),
      );
    } catch (error) {
      const refusal = refusalOf(error);
      if (!refusal || !isAboutThePod(refusal)) throw error;
      const asked = resourcesAskedFor(refusal.message, resources);
      if (!asked || refusals === MAX_REFUSALS) {
        throw new BelayError('blocked', `the API refuses ${what}: ${refusal.message}`, {
          remedy: `Exempt pods labelled ${PROBE_POD_LABEL}=true in ${KUBE_SYSTEM} from that policy or quota.`,
        });
      }
      resources = asked;
    }
  }
}

function isAboutThePod({ code, reason, message }: Refusal): boolean {
  if (reason === undefined) return false;
  // A webhook may answer with any code that it likes.
  if (/denied (the )?request/.test(message)) return true;
  return code === 403 && !NOT_ABOUT_THE_POD.test(message);
}

async function remove(api: Api, { namespace, name, uid }: Pod, gracePeriodSeconds?: number): Promise<void> {
  const body = { preconditions: { uid }, gracePeriodSeconds };
  try {
    await api.call(`delete pod ${namespace}/${name}`, ({ core }) =>
      core.deleteNamespacedPod({ namespace, name, body }),
    );
  } catch (error) {
    if (!isNotFound(error) && !isConflict(error)) throw error;
  }
}

function toWarning(event: CoreV1Event): { atMs: number; text: string } {
  return {
    atMs: timeMs(event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime) ?? 0,
    text: oneLine([event.reason, event.message].filter(Boolean).join(': ')),
  };
}
