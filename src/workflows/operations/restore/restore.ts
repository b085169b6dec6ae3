import type { Failure, Outcome } from '../../../domain/visit/visit.ts';
import type { NodeVisit } from '../../visit/node-visit.ts';
import { proveOrRemediate, reclaimCluster } from '../../visit/remediation.ts';

/** Only `prove` asks the API, since there may be none until every host has been through `start`. */
export async function restoreHost(host: NodeVisit): Promise<Outcome> {
  const { act, controlPlane, member } = host.profile.restore ?? {};
  if (act === 'kubelet') {
    await adoptKubelet(host);
    await host.stopKubelet();
    await host.startKubelet('snapshot');
  } else if (act === 'stop') {
    if (controlPlane) await adoptKubelet(host);
    await host.begin('restore', 'Stop the control plane and etcd').stopForRestore(host.assignment);
  } else if (act === 'start') {
    await host.begin('restore', 'Put back the data and the files, and start').startRestored(host.assignment);
  } else {
    if (member)
      await host.begin('prove', 'Prove the etcd member', 'restore').proveRestoredMember(host.assignment);
    if (host.profile.role !== 'etcd') await proveNode(host);
  }
  return { result: 'upgraded', mending: host.remediation };
}

async function proveNode(node: NodeVisit): Promise<void> {
  node.exposure = 'restarted';
  await proveOrRemediate(node, 'snapshot');
  await reclaimCluster(node);
  // A remedy may have drained it.
  await node.uncordon();
}

export async function adoptKubelet(node: NodeVisit): Promise<void> {
  await node.begin('baseline', 'Find the kubelet of that time', 'restore').adoptKubelet(node.assignment);
}

/** There is nothing further back to go to. */
export function giveUp(_: NodeVisit, failure: Failure): Promise<Outcome> {
  return Promise.resolve({ result: 'failed', failure, left: 'unproved' });
}
