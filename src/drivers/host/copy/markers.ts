/** Tells when the copy's workload controllers have caught up. Each works through a queue, so belay adds to its end. */
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { asEvidence } from '../../../domain/diagnosis/evidence.ts';
import { BelayError } from '../../../domain/errors.ts';
import type { NodeApi } from '../node-api.ts';

export const MARKER = 'belay-marker-';

const WORKLOADS = ['deployments', 'daemonsets', 'statefulsets'];
const FOLDER = '/apis/apps/v1/namespaces/kube-system';
const OBSERVED = z.object({ status: z.object({ observedGeneration: z.literal(1) }) });

/** Creates a workload of each kind that has no pods. Returns a look at whether their controllers have seen them. */
export async function addMarkers(api: NodeApi): Promise<() => Promise<boolean>> {
  const name = MARKER + randomUUID().slice(0, 8);
  const labels = { [name]: 'yes' };
  const template = {
    metadata: { labels },
    spec: { nodeSelector: labels, containers: [{ name, image: name }] },
  };
  const answers = await api.askEach(WORKLOADS, (plural) => ({
    url: `${FOLDER}/${plural}?fieldValidation=Ignore`,
    method: 'POST',
    body: { metadata: { name }, spec: { replicas: 0, selector: { matchLabels: labels }, template } },
  }));
  const [, refusal] = answers.find(([, { status }]) => status !== 201) ?? [];
  if (refusal)
    throw new BelayError('undecided', 'the copy takes no new workload', { seen: [asEvidence(refusal.text)] });

  return async () => {
    const workloads = await api.askEach(WORKLOADS, (plural) => ({ url: `${FOLDER}/${plural}/${name}` }));
    return workloads.every(([, { json }]) => OBSERVED.safeParse(json).success);
  };
}
