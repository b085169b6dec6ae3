/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- client-node's models are plain data */
import type { V1Pod, V1PodStatus, V1Volume } from '@kubernetes/client-node';

import type { Pod } from '../../domain/cluster.ts';
import { KUBE_SYSTEM } from './api.ts';
import { CANARY_LABEL } from './canary-manifest.ts';
import { metadataOf, timeMs } from './metadata.ts';
import { oneLine } from './wire/failures.ts';

export function toPod(pod: V1Pod): Pod {
  const metadata = metadataOf(pod);
  const { name, namespace = '', labels = {}, deletionGracePeriodSeconds: graceSeconds } = metadata;
  const { status = {} } = pod;
  const volumes = pod.spec?.volumes ?? [];
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  const ready = status.conditions?.find(({ type }) => type === 'Ready')?.status === 'True';
  return {
    namespace,
    name,
    uid: metadata.uid,
    node: pod.spec?.nodeName ?? '',
    createdAtMs: timeMs(metadata.creationTimestamp),
    address: pod.spec?.hostNetwork ? undefined : status.podIP,
    labels,
    controller: owner && { kind: owner.kind, name: owner.name },
    mirror: metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined,
    canary: namespace === KUBE_SYSTEM && labels[CANARY_LABEL] === 'true',
    finished: status.phase === 'Succeeded' || status.phase === 'Failed',
    pending: status.phase === 'Pending' || undefined,
    ready,
    notReadyReason: ready ? undefined : whyNotReady(status),
    terminating: Boolean(metadata.deletionTimestamp),
    graceMs: graceSeconds && graceSeconds * 1000,
    finalizers: metadata.finalizers ?? [],
    usesEmptyDir: volumes.some(({ emptyDir }) => emptyDir),
    claims: volumes.flatMap((volume) => claimOf(volume, name) ?? []),
    containerIds: runningContainerIds(status),
  };
}

function claimOf(volume: V1Volume, podName: string): string | undefined {
  return volume.ephemeral ? `${podName}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
}

/** Init containers count: a sidecar is one that keeps running. */
function runningContainerIds({ initContainerStatuses = [], containerStatuses = [] }: V1PodStatus): string[] {
  return [...initContainerStatuses, ...containerStatuses].flatMap(({ state, containerID }) =>
    state?.running && containerID ? containerID.replace(/^[^:]+:\/\//, '') : [],
  );
}

function whyNotReady(status: V1PodStatus): string {
  const { initContainerStatuses = [], containerStatuses = [] } = status;
  // An unfinished init container comes first: the others only say that they wait for it.
  const unfinished = initContainerStatuses.filter(({ state }) => state?.terminated?.exitCode !== 0);
  const states = [...unfinished, ...containerStatuses].map(
    ({ state }) => state?.waiting ?? state?.terminated,
  );
  // A pod that its kubelet rejected or evicted says why itself; its containers are merely "unknown".
  const sources = status.phase === 'Failed' ? [status, ...states] : [...states, status];
  const unscheduled = status.conditions?.find(
    ({ type, status }) => type === 'PodScheduled' && status === 'False',
  );
  const telling = [unscheduled, ...sources].find((source) => source?.reason ?? source?.message);
  return (
    oneLine([telling?.reason, telling?.message].filter(Boolean).join(': ')) || (status.phase ?? 'Unknown')
  );
}
