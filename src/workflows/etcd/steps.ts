import { describeFileSet } from '../../domain/drivers/file-set.ts';
import type { NodeVisit } from '../visit/node-visit.ts';

export async function snapshotEtcd(node: NodeVisit): Promise<void> {
  const activities = node.begin('baseline', 'Save, copy and verify an etcd snapshot', 'etcdSnapshot');
  await activities.snapshotEtcd(node.assignment);
}

export async function acquireEtcdSlot(host: NodeVisit): Promise<void> {
  await host.control.unless(['hold', 'abort'], () =>
    host.begin('gate', 'Check that every member is healthy').passEtcdGate(host.assignment),
  );
}

export async function restartEtcd(host: NodeVisit, files: 'target' | 'snapshot'): Promise<void> {
  host.exposure = 'restarted';
  await host
    .begin('etcd', `Restart etcd on the ${describeFileSet(files)} files`)
    .swapEtcd(host.assignment, files);
  host.noteChange();
}

export async function proveMember(host: NodeVisit, files: 'target' | 'snapshot'): Promise<void> {
  host.provedEtcd = await host.begin('prove', 'Prove the member', 'etcd').proveMember(host.assignment, files);
}
