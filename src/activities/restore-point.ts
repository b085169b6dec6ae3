import { BelayError } from '../domain/errors.ts';
import type { Keeper } from '../domain/etcd.ts';
import { snapshotSourceOf } from '../domain/plan.ts';
import type { Assignment } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import { finish, jobFor } from './jobs.ts';
import { supplyRestorer } from './restorer.ts';

/**
 * Has every control-plane and etcd host keep its files, saves etcd, and marks the two as a point to restore.
 * Returns where the verified copy of the snapshot is, on the worker's machine.
 */
export async function snapshotEtcd(attempt: Attempt, assignment: Assignment): Promise<string> {
  const { upgradeId, round, profile } = assignment;
  const { world } = attempt;
  const keepers: Keeper[] = profile.restorePoint?.keepers ?? [];
  const isPoint = !profile.restorePoint?.snapshotOnly;
  for (const keeper of keepers) {
    const { workspace, origins } = world.host(keeper);
    await workspace.claim(upgradeId);
    if (!isPoint) continue;
    const job = jobFor(assignment, 'keep-origin', 'baseline');
    await finish(attempt, `keeping the files of ${keeper.name}`, job, () => origins.keep(job, keeper.name));
    if (keeper.restorer) await supplyRestorer(attempt, keeper, upgradeId, keeper.restorer);
  }

  const source = snapshotSourceOf(assignment);
  const { etcd } = world.host(source);
  const members = await etcd.members();
  const revision = members.find(({ isOwn }) => isOwn)?.revision;
  if (revision === undefined)
    throw new BelayError('blocked', `the etcd member on ${source.name} gives no answer`);
  const takenAtMs = Date.now();

  const job = jobFor(assignment, 'etcd-snapshot', 'etcdSnapshot');
  await finish(attempt, 'saving an etcd snapshot', job, () => etcd.saveSnapshot(job));
  attempt.note('copying the etcd snapshot off the node');
  if (profile.restorePoint)
    await world.snapshotCopies.noteCluster(upgradeId, profile.restorePoint.cluster.uid);
  const path = await etcd.fetchSnapshot(job);
  if (!profile.restorePoint || !isPoint) return path;

  const point = {
    upgradeId,
    cluster: profile.restorePoint.cluster,
    takenAtMs,
    round,
    source: source.name,
    revision,
    keepers: keepers.map(({ name }) => name),
    members: members.map(({ id, name, peerUrls }) => ({
      name,
      peerUrls,
      host: keepers.find(({ memberId }) => memberId === id)?.name,
    })),
  };
  await Promise.all(keepers.map((keeper) => world.host(keeper).origins.mark(point)));
  return path;
}
