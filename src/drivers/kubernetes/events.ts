/* eslint-disable @typescript-eslint/no-unsafe-class-instance-assignment -- client-node's models are plain data */
import { createHash } from 'node:crypto';

import type { NodeEvent } from '../../domain/facts/cluster.ts';
import type { Api } from './api.ts';
import { isConflict } from './wire/failures.ts';

const LONGEST_MESSAGE = 1000;

export async function createNodeEvent(api: Api, node: string, event: NodeEvent): Promise<void> {
  const digest = createHash('sha256').update(event.key).digest('hex').slice(0, 16);
  const now = new Date();
  const body = {
    metadata: { name: `${node.slice(0, 230).replace(/[.-]+$/, '')}.${digest}` },
    // The kubelet's Events also use the node's name as the UID, and kubectl describe searches for that.
    involvedObject: { apiVersion: 'v1', kind: 'Node', name: node, uid: node },
    type: event.isWarning ? 'Warning' : 'Normal',
    reason: event.reason,
    message: event.message.slice(0, LONGEST_MESSAGE),
    source: { component: 'belay' },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  try {
    await api.call(`make an Event on node ${node}`, ({ core }) =>
      core.createNamespacedEvent({ namespace: 'default', body }),
    );
  } catch (error) {
    if (!isConflict(error)) throw error;
  }
}
