import type { V1Pod } from '@kubernetes/client-node';

import type { Pods } from '../../domain/drivers/cluster.ts';
import type { Pod } from '../../domain/facts/cluster.ts';
import { listDnsPods, readAddon } from './addons.ts';
import type { Api } from './api.ts';
import { budgetsOf } from './budgets.ts';
import { deletePod, evict } from './eviction.ts';
import { toPod } from './pod-view.ts';
import { cgroupMountsOf } from './preflight/cgroup-mounts.ts';
import { sharedPlacements } from './preflight/placement.ts';
import { runtimeUseOf } from './preflight/runtime-use.ts';
import { readinessProbesOf } from './readiness.ts';
import { unlessMissing } from './wire/failures.ts';
import { podsOfWorkload } from './workloads.ts';

export function podsOf(api: Api): Pods {
  return {
    list() {
      const placementOf = sharedPlacements();
      // A spread would give each pod a hidden class of its own in V8, which slows every later pass over them.
      return listPods(api, 'list pods', 'spec.nodeName!=', (pod) =>
        Object.assign(toPod(pod), {
          placement: placementOf(pod),
          runtimeUse: runtimeUseOf(pod),
          cgroupMounts: cgroupMountsOf(pod),
        }),
      );
    },
    onNode: (name) =>
      listPods(api, `list the pods on ${name}`, `spec.nodeName=${name}`, (pod) =>
        Object.assign(toPod(pod), { readinessProbes: readinessProbesOf(pod) }),
      ),
    ofDns: () => listDnsPods(api),
    ofAddon: (addon) => readAddon(api, addon),

    evict: (pod, gracePeriodMs) => evict(api, pod, gracePeriodMs),
    delete: (pod, gracePeriodMs) => deletePod(api, pod, gracePeriodMs),
    ofWorkload: (workload) => podsOfWorkload(api, workload),
    budgetsOf: (pod) => budgetsOf(api, pod),
    daemonSetExists: (namespace, name, apiVersion) => daemonSetExists(api, namespace, name, apiVersion),
  };
}

export async function daemonSetExists(
  api: Api,
  namespace: string,
  name: string,
  apiVersion = 'apps/v1',
): Promise<boolean> {
  const path = ['namespaces', namespace, 'daemonsets', name].map(encodeURIComponent).join('/');
  const read = api.readAsSent(`read DaemonSet ${namespace}/${name}`, `/apis/${apiVersion}/${path}`);
  return (await unlessMissing(read)) !== undefined;
}

function listPods(
  api: Api,
  operation: string,
  fieldSelector: string,
  view: (pod: V1Pod) => Pod,
): Promise<Pod[]> {
  return api.listAsSent(operation, '/api/v1/pods', { fieldSelector }, view);
}
