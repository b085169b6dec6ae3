/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment, @typescript-eslint/no-misused-spread -- client-node's models are plain data */
import type { V1ObjectMeta } from '@kubernetes/client-node';

import { BelayError } from '../../domain/errors.ts';

type StoredMetadata = V1ObjectMeta & { name: string; uid: string; resourceVersion: string };

/** The API sets name, UID and resourceVersion on every object. A write without them would lose its precondition. */
export function metadataOf({ metadata }: { metadata?: V1ObjectMeta }): StoredMetadata {
  const { name, uid, resourceVersion } = metadata ?? {};
  if (name && uid && resourceVersion) return { ...metadata, name, uid, resourceVersion };
  throw new BelayError('unreachable', 'the API sent an object with no name, UID or resourceVersion', {
    id: 'api-unreachable',
    remedy: "Check that the kubeconfig's server is a Kubernetes API.",
  });
}

/** client-node types every time as a Date, yet leaves some as the strings that they came as. */
export function timeMs(time: Date | string | null | undefined): number | undefined {
  const ms = time ? new Date(time).getTime() : NaN;
  return Number.isNaN(ms) ? undefined : ms;
}
