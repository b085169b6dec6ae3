import type { V1Node } from '@kubernetes/client-node';

import type { Nodes } from '../../domain/drivers/cluster.ts';
import type { ClusterNode } from '../../domain/facts/cluster.ts';
import { type Api, MERGE_PATCH } from './api.ts';
import { avoiding, cordoning, type NodeChange, restoringScaleDown, uncordoning } from './cordon.ts';
import { createNodeEvent } from './events.ts';
import { metadataOf, timeMs } from './metadata.ts';
import { readFeatures } from './node-features.ts';
import { toClusterNode } from './node-view.ts';
import { lingeringVolumes } from './volumes.ts';
import { isConflict, unlessMissing } from './wire/failures.ts';

// The kubelet and the node controller write to a Node too, most of all just after a restart.
const MAX_WRITE_ATTEMPTS = 8;

export function listNodes(api: Api): Promise<ClusterNode[]> {
  return api.listAsSent('list nodes', '/api/v1/nodes', {}, toClusterNode);
}

export function nodesOf(api: Api): Omit<Nodes, 'list'> {
  return {
    async someUncordoned(most) {
      const selection = { fieldSelector: 'spec.unschedulable!=true', limit: most };
      const { items } = await api.call('list some nodes', ({ core }) => core.listNode(selection));
      return items.map(toClusterNode);
    },

    get: async (name) => toClusterNode(await readNode(api, name)),

    exists: async (name) => (await unlessMissing(readNode(api, name))) !== undefined,

    async leaseRenewedAtMs(name) {
      const lease = await unlessMissing(
        api.call(`read the lease of node ${name}`, ({ coordination }) =>
          coordination.readNamespacedLease({ namespace: 'kube-node-lease', name }),
        ),
      );
      return timeMs(lease?.spec?.renewTime);
    },

    features: (name, probePod) => readFeatures(api, name, probePod),

    cordon: (name, upgradeId) => updateNode(api, 'cordon', name, (node) => cordoning(node, upgradeId)),

    async uncordon(name, upgradeId) {
      await unlessMissing(updateNode(api, 'uncordon', name, (node) => uncordoning(node, upgradeId)));
    },

    async restoreScaleDown(name) {
      await unlessMissing(updateNode(api, 'allow scale-down of', name, restoringScaleDown));
    },

    async setAvoided(name, isAvoided) {
      const verb = isAvoided ? 'taint' : 'untaint';
      await unlessMissing(updateNode(api, verb, name, (node) => avoiding(node, isAvoided)));
    },

    report: (name, event) => createNodeEvent(api, name, event),

    lingeringVolumes: async (name, staying) => lingeringVolumes(api, await readNode(api, name), staying),
  };
}

function readNode(api: Api, name: string): Promise<V1Node> {
  return api.call(`read node ${name}`, ({ core }) => core.readNode({ name }));
}

/** Reads, decides, and writes only if the Node is still as it was read. */
async function updateNode(
  api: Api,
  verb: string,
  name: string,
  decide: (node: V1Node) => NodeChange | undefined,
): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const node = await readNode(api, name);
    const { resourceVersion } = metadataOf(node);
    const change = decide(node);
    if (!change) return;
    const body = { metadata: { resourceVersion, annotations: change.annotations }, spec: change.spec };
    try {
      await api.call(`${verb} node ${name}`, ({ core }) => core.patchNode({ name, body }, MERGE_PATCH));
      return;
    } catch (error) {
      if (!isConflict(error) || attempt === MAX_WRITE_ATTEMPTS) throw error;
    }
  }
}
