/** Of these restore steps only the proof calls the API server, which may be down until every host is started. */
import type { RestoreStep } from '../../../domain/operations/restore/steps.ts';
import { uncordon } from '../../visit/drain.ts';
import { NodeVisit } from '../../visit/node-visit.ts';
import { proveOrRemediate, reclaimCluster } from '../../visit/remediation.ts';

export async function adoptKubelet(node: NodeVisit): Promise<void> {
  await node
    .begin('baseline', 'Find the kubelet from before the upgrade', 'restore')
    .adoptKubelet(node.assignment);
}

export async function stopForRestore(host: NodeVisit, { restoring }: RestoreStep): Promise<void> {
  if (restoring.controlPlane) await adoptKubelet(host);
  await host.begin('restore', 'Stop the control plane and etcd').stopForRestore(host.assignment);
}

export async function startRestored(host: NodeVisit): Promise<void> {
  await host.begin('restore', 'Restore the data and the files, then start').startRestored(host.assignment);
}

export async function proveRestored(host: NodeVisit, { restoring }: RestoreStep): Promise<void> {
  if (restoring.member)
    await host.begin('prove', 'Prove the etcd member', 'restore').proveRestoredMember(host.assignment);
  if (host.nodePlan.role === 'etcd') return;
  host.exposure = 'restarted';
  await proveOrRemediate(host, 'snapshot');
  await reclaimCluster(host);
  // A remedy during the proof may have drained the node.
  await uncordon(host);
}
