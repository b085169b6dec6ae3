/** The features of a node that the API shows. */
import { z } from 'zod';

import { asEvidence } from '../../domain/diagnosis/evidence.ts';
import { expected } from '../../domain/errors.ts';
import type { Pod } from '../../domain/facts/cluster.ts';
import type { SeenFeature } from '../../domain/proof/features.ts';
import type { Api } from './api.ts';
import { amountOf } from './quantity.ts';
import { refusalOf } from './wire/failures.ts';

const texts = z.record(z.string(), z.string()).default({});
const named = z.array(z.object({ name: z.string() })).nullish();

const NODE = z.object({
  metadata: z.object({
    managedFields: z
      .array(
        z.object({
          manager: z.string().default(''),
          fieldsV1: z
            .object({ 'f:metadata': z.object({ 'f:labels': z.looseObject({}).optional() }).optional() })
            .optional(),
        }),
      )
      .default([]),
    labels: texts,
  }),
  status: z.object({
    conditions: z
      .array(z.object({ type: z.string(), status: z.string(), message: z.string().default('') }))
      .default([]),
    capacity: texts,
    allocatable: texts,
    runtimeHandlers: named,
  }),
});
const CSI_NODE = z.object({ spec: z.object({ drivers: named }) });

type SentNode = z.infer<typeof NODE>;

/** These have checks of their own, which tell a full disk from a failed node. */
const OWN_CONDITIONS = /^(Ready|\w+Pressure)$/;
/** An upgrade's own restarts can set the first kind, and a cloud's calendar sets the second. */
const PASSING_CONDITIONS = /^Frequent|Scheduled$/;
/** By Kubernetes' convention a condition names a problem, unless its name says otherwise. */
const TRUE_IF_HEALTHY = /(Ready|Healthy|(?<!Un)Available)$/;
/** These labels describe the machine. Any other has an owner who may remove it at any time. */
const DESCRIBES_MACHINE = /^(kubelet|nfd-master)$/;

export async function readFeatures(
  api: Api,
  name: string,
  probePod: Pod | undefined,
): Promise<SeenFeature[]> {
  // The logs come first: if they fail only because the API is down, the next read throws.
  const logs = probePod ? [await readLogs(api, probePod)] : [];
  const [node, drivers] = await Promise.all([
    api.readAsSent(`read node ${name}`, `/api/v1/nodes/${name}`).then((sent) => NODE.parse(sent)),
    readCsiDrivers(api, name),
  ]);
  const handlers = (node.status.runtimeHandlers ?? []).filter(({ name }) => name !== '');
  return [
    ...logs,
    ...conditionsOf(node),
    ...labelsOf(node),
    ...resourcesOf(node),
    ...drivers.map((driver): SeenFeature => ({ kind: 'CSI driver', name: driver })),
    ...handlers.map(({ name }): SeenFeature => ({ kind: 'runtime handler', name })),
  ];
}

/** The API server asks the kubelet, so this tests the kubelet's certificate and its authorisation too. */
async function readLogs(api: Api, { namespace, name }: Pod): Promise<SeenFeature> {
  const path = `/api/v1/namespaces/${namespace}/pods/${name}/log?limitBytes=1`;
  const error = await api.text("read a probe pod's log", path).then(() => undefined, expected);
  return { kind: 'logs', name: '', whyNot: error && asEvidence(error.message) };
}

/** Credentials that may not read a CSINode record no drivers, and so miss none. */
async function readCsiDrivers(api: Api, name: string): Promise<string[]> {
  try {
    const sent = await api.readAsSent(`read CSINode ${name}`, `/apis/storage.k8s.io/v1/csinodes/${name}`);
    return (CSI_NODE.parse(sent).spec.drivers ?? []).map((driver) => driver.name);
  } catch (error) {
    if ([403, 404].includes(refusalOf(error)?.code ?? 0)) return [];
    throw error;
  }
}

function conditionsOf({ status: { conditions } }: SentNode): SeenFeature[] {
  return conditions
    .filter(({ type }) => !OWN_CONDITIONS.test(type) && !PASSING_CONDITIONS.test(type))
    .map(({ type, status, message }) => {
      const isHealthy = status === (TRUE_IF_HEALTHY.test(type) ? 'True' : 'False');
      return {
        kind: 'condition',
        name: type,
        whyNot: isHealthy ? undefined : asEvidence(`${type}=${status} ${message}`),
      };
    });
}

function labelsOf({ metadata: { labels, managedFields } }: SentNode): SeenFeature[] {
  const owned = managedFields
    .filter(({ manager }) => DESCRIBES_MACHINE.test(manager))
    .flatMap(({ fieldsV1 }) => Object.keys(fieldsV1?.['f:metadata']?.['f:labels'] ?? {}));
  // A label whose value someone changes gets another manager, and is still there.
  return Object.keys(labels).map((name) => ({
    kind: 'label',
    name,
    isOwnersToRemove: !owned.includes(`f:${name}`) || undefined,
  }));
}

/** A device counts only while it is healthy. What is reserved of the rest, and `pods`, are settings that the plan shows. */
function resourcesOf({ status: { capacity, allocatable } }: SentNode): SeenFeature[] {
  return Object.entries(capacity)
    .filter(([name]) => name !== 'pods')
    .map(([name, all]) => ({
      kind: 'resource',
      name,
      amount: amountOf(name.includes('/') ? (allocatable[name] ?? '0') : all),
    }));
}
