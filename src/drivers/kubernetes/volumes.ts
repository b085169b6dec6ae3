import type { V1Node, V1PersistentVolume } from '@kubernetes/client-node';

import type { Pod } from '../../domain/facts/cluster.ts';
import type { Api } from './api.ts';
import { unlessMissing } from './wire/failures.ts';

export function listVolumes<T>(api: Api, map: (volume: V1PersistentVolume) => T): Promise<T[]> {
  return api.list('list persistent volumes', ({ core }, paging) => core.listPersistentVolume(paging), map);
}

export async function lingeringVolumes(api: Api, node: V1Node, staying: Pod[]): Promise<string[]> {
  const attached = (node.status?.volumesAttached ?? []).map(({ name }) => name);
  if (attached.length === 0) return [];

  const inUse = (await volumesOf(api, staying)).map(attachmentOf);
  const others = attached.filter((name) => !inUse.includes(name));
  if (others.length === 0 || !inUse.includes(undefined)) return others;

  // A pod that stays on the node has a non-CSI volume, whose attachment name belay cannot work out. That volume never
  // detaches, so wait only for attachments that belong to a known CSI volume.
  const known = await listVolumes(api, attachmentOf);
  return others.filter((name) => known.includes(name));
}

/** The name under which a Node lists the volume. Undefined unless it is a CSI volume. */
function attachmentOf({ spec }: V1PersistentVolume): string | undefined {
  return spec?.csi && `kubernetes.io/csi/${spec.csi.driver}^${spec.csi.volumeHandle}`;
}

async function volumesOf(api: Api, pods: Pod[]): Promise<V1PersistentVolume[]> {
  const volumes = await Promise.all(
    pods.flatMap((pod) => pod.claims.map((claim) => unlessMissing(boundVolume(api, pod.namespace, claim)))),
  );
  return volumes.filter((volume) => volume !== undefined);
}

async function boundVolume(
  api: Api,
  namespace: string,
  name: string,
): Promise<V1PersistentVolume | undefined> {
  const claim = await api.call(`read claim ${namespace}/${name}`, ({ core }) =>
    core.readNamespacedPersistentVolumeClaim({ namespace, name }),
  );
  const volume = claim.spec?.volumeName;
  if (!volume) return undefined;
  return api.call(`read volume ${volume}`, ({ core }) => core.readPersistentVolume({ name: volume }));
}
