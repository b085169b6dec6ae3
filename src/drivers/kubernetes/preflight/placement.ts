/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- client-node's models are plain data */
import type { V1Container, V1NodeSelector, V1Pod, V1PodSpec } from '@kubernetes/client-node';

import {
  NODE_NAME,
  type PinnedClaim,
  type NodeTerms,
  type Placement,
  type Resources,
  type SchedulableNode,
} from '../../../domain/facts/placement.ts';
import { isCordonedByBelay } from '../../../domain/rollout/max-unavailable.ts';
import type { Api } from '../api.ts';
import { metadataOf } from '../metadata.ts';
import { toClusterNode } from '../node-view.ts';
import { amountOf } from '../quantity.ts';
import { listVolumes } from '../volumes.ts';

/** Pods with the same needs share one object, which saves memory in a large cluster. */
export function sharedPlacements(): (pod: V1Pod) => Placement {
  const known = new Map<string, Placement>();
  return ({ spec = { containers: [] } }) => {
    const placement = placementOf(spec);
    const key = JSON.stringify(placement);
    if (!known.has(key)) known.set(key, placement);
    return known.get(key) ?? placement;
  };
}

function placementOf(spec: V1PodSpec): Placement {
  const { nodeSelector, affinity, tolerations = [] } = spec;
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const avoided = affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return {
    requests: requestsOf(spec),
    affinities: [
      ...(nodeSelector ? [[{ matchLabels: nodeSelector }]] : []),
      ...(required ? [termsOf(required)] : []),
    ],
    tolerations: tolerations.map(({ key, operator, value, effect }) => ({ key, operator, value, effect })),
    // Only per-host, same-namespace anti-affinity counts, so that belay never wrongly says that a pod fits nowhere.
    antiAffinities: avoided.flatMap(({ topologyKey, labelSelector, namespaces, namespaceSelector }) =>
      topologyKey === 'kubernetes.io/hostname' && labelSelector && !namespaces && !namespaceSelector
        ? [labelSelector]
        : [],
    ),
  };
}

/** Sidecars run beside the containers, and any other init container before them. */
function requestsOf({ containers = [], initContainers = [], overhead }: Partial<V1PodSpec>): Resources {
  const isSidecar = ({ restartPolicy }: V1Container): boolean => restartPolicy === 'Always';
  const requests: Resources = { pods: 1 };
  const combine = (
    quantities: Record<string, string> | undefined,
    by: (sum: number, amount: number) => number,
  ): void => {
    for (const [name, amount = 0] of Object.entries(amountsOf(quantities)))
      requests[name] = by(requests[name] ?? 0, amount);
  };
  const plus = (sum: number, amount: number): number => sum + amount;
  for (const { resources } of [...containers, ...initContainers.filter(isSidecar)])
    combine(resources?.requests, plus);
  for (const { resources } of initContainers) combine(resources?.requests, Math.max);
  combine(overhead, plus);
  return requests;
}

function amountsOf(quantities: Record<string, string> = {}): Resources {
  return Object.fromEntries(Object.entries(quantities).map(([name, quantity]) => [name, amountOf(quantity)]));
}

function termsOf({ nodeSelectorTerms }: V1NodeSelector): NodeTerms {
  return nodeSelectorTerms.map(({ matchExpressions = [], matchFields = [] }) => ({
    matchExpressions: [...matchExpressions, ...matchFields],
  }));
}

export async function listSchedulableNodes(api: Api): Promise<SchedulableNode[]> {
  const nodes = await api.list(
    'list the capacity of the nodes',
    ({ core }, paging) => core.listNode(paging),
    (node): SchedulableNode[] => {
      const view = toClusterNode(node);
      // A node that belay left cordoned is visited first, so it is schedulable before any other is drained.
      const comesBack = isCordonedByBelay(view);
      if (!comesBack && (!view.ready || view.unschedulable)) return [];
      const labels = { ...metadataOf(node).labels, [NODE_NAME]: view.name };
      const taints = (node.spec?.taints ?? []).filter(
        ({ key }) => !comesBack || !key.startsWith('node.kubernetes.io/'),
      );
      return [{ name: view.name, labels, taints, allocatable: amountsOf(node.status?.allocatable) }];
    },
  );
  return nodes.flat();
}

export async function listPinnedClaims(api: Api): Promise<PinnedClaim[]> {
  const claims = await listVolumes(api, ({ spec }): PinnedClaim[] => {
    const { namespace, name } = spec?.claimRef ?? {};
    const required = spec?.nodeAffinity?.required;
    return namespace && name && required ? [{ namespace, name, terms: termsOf(required) }] : [];
  });
  return claims.flat();
}
