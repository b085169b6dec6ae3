import type { V1LabelSelector, V1ObjectMeta } from '@kubernetes/client-node';

import type { Pods } from '../../domain/drivers/cluster.ts';
import type { Pod, Workload } from '../../domain/facts/cluster.ts';
import type { Api, Clients } from './api.ts';
import { timeMs } from './metadata.ts';
import { toPod } from './pod-view.ts';
import { unlessMissing } from './wire/failures.ts';

interface Scaled {
  metadata?: V1ObjectMeta;
  spec?: { replicas?: number; selector: V1LabelSelector };
}

type Reader = (clients: Clients, which: { namespace: string; name: string }) => Promise<Scaled>;

const READERS = new Map<string, Reader>([
  ['ReplicaSet', ({ apps }, which) => apps.readNamespacedReplicaSet(which)],
  ['StatefulSet', ({ apps }, which) => apps.readNamespacedStatefulSet(which)],
]);

/** Lists a workload's pods. For a custom resource it reads no owner, even if its kind is named StatefulSet. */
export async function podsOfWorkload(
  api: Api,
  { namespace, kind, name, apiVersion }: Workload,
): ReturnType<Pods['ofWorkload']> {
  const read = apiVersion ? undefined : READERS.get(kind);
  const title = `${kind} ${namespace}/${name}`;
  const owner =
    read && (await unlessMissing(api.call(`read ${title}`, (clients) => read(clients, { namespace, name }))));
  const listed = await listLabelledPods(api, title, namespace, owner?.spec?.selector.matchLabels);
  return {
    pods: listed.filter(({ controller }) => controller?.kind === kind && controller.name === name),
    wanted: owner?.spec?.replicas,
    createdAtMs: timeMs(owner?.metadata?.creationTimestamp),
  };
}

export function listLabelledPods(
  api: Api,
  owner: string,
  namespace: string,
  matchLabels: Record<string, string> = {},
): Promise<Pod[]> {
  const labelSelector = Object.entries(matchLabels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods`;
  return api.listAsSent(`list the pods of ${owner}`, path, { labelSelector }, toPod);
}
