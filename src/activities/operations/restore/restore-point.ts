import { BelayError } from '../../../domain/errors.ts';
import { requireStep } from '../../../domain/plan/node-plan.ts';
import { snapshotSourceOf } from '../../../domain/plan/plan.ts';
import type { Assignment } from '../../../domain/visit/visit.ts';
import type { Attempt } from '../../execution/attempt.ts';
import { finish, jobFor } from '../../execution/jobs.ts';
import { supplyRestorer } from './restorer.ts';

/**
 * Takes a pre-upgrade backup on every control-plane and etcd host, snapshots etcd, and marks both as a restore point.
 * Returns the path of the snapshot's verified copy on the Temporal worker's machine.
 */
export async function snapshotEtcd(attempt: Attempt, assignment: Assignment): Promise<string> {
  const { upgradeId, round, nodePlan } = assignment;
  const { drivers } = attempt;
  const { cluster, backupHosts, snapshotOnly } = requireStep(nodePlan, 'snapshot-etcd');
  for (const backupHost of backupHosts) {
    const { workspace, preUpgradeBackups } = drivers.host(backupHost);
    await workspace.claim(upgradeId);
    if (snapshotOnly) continue;
    const job = jobFor(assignment, 'keep-origin', 'baseline');
    await finish(attempt, `backing up the files of ${backupHost.name}`, job, () =>
      preUpgradeBackups.keep(job, backupHost.name),
    );
    if (backupHost.restorer) await supplyRestorer(attempt, backupHost, upgradeId, backupHost.restorer);
  }

  const source = snapshotSourceOf(assignment);
  const { etcd } = drivers.host(source);
  const members = await etcd.members();
  const revision = members.find(({ isOwn }) => isOwn)?.revision;
  if (revision === undefined)
    throw new BelayError('blocked', `the etcd member on ${source.name} gives no answer`);
  const takenAtMs = Date.now();

  const job = jobFor(assignment, 'etcd-snapshot', 'etcdSnapshot');
  await finish(attempt, 'saving an etcd snapshot', job, () => etcd.saveSnapshot(job));
  attempt.note('copying the etcd snapshot off the node');
  await drivers.snapshotCopies.noteCluster(upgradeId, cluster.uid);
  const path = await etcd.fetchSnapshot(job);
  if (snapshotOnly) return path;

  const point = {
    upgradeId,
    cluster,
    takenAtMs,
    round,
    source: source.name,
    revision,
    keepers: backupHosts.map(({ name }) => name),
    members: members.map(({ id, name, peerUrls }) => ({
      name,
      peerUrls,
      host: backupHosts.find(({ memberId }) => memberId === id)?.name,
    })),
  };
  await Promise.all(backupHosts.map((backupHost) => drivers.host(backupHost).preUpgradeBackups.mark(point)));
  return path;
}
