/** From etcd 3.6 only etcdutl restores a snapshot, and Kubernetes' etcd image may not include etcdutl. */
import { etcdDownload } from '../../../domain/artifacts/downloads.ts';
import type { Drivers } from '../../../domain/drivers/index.ts';
import { BelayError, expected } from '../../../domain/errors.ts';
import { membersWithoutRestorer } from '../../../domain/etcd/hosts.ts';
import { etcdctlRestores } from '../../../domain/etcd/versions.ts';
import type { ClusterState } from '../../../domain/facts/cluster-state.ts';
import type { NodeRef } from '../../../domain/facts/cluster.ts';
import { stepOf } from '../../../domain/plan/node-plan.ts';
import type { Plan } from '../../../domain/plan/plan.ts';
import type { Attempt } from '../../execution/attempt.ts';

/** Tries to download the etcd releases that supply etcdutl. A failed download does not block the upgrade. */
export async function withRestorers(
  drivers: Drivers,
  state: ClusterState,
  { nodePlans }: Plan,
): Promise<ClusterState> {
  const snapshots = nodePlans.flatMap((nodePlan) => stepOf(nodePlan, 'snapshot-etcd') ?? []);
  if (snapshots.every(({ snapshotOnly }) => snapshotOnly)) return state;
  const checksums = new Map(state.checksums);
  const restorerErrors = new Map<string, BelayError>();
  await Promise.all(
    membersWithoutRestorer(state).map(async ({ name, facts, version }) => {
      const download = etcdDownload(version, facts.arch);
      try {
        checksums.set(download.url, (await drivers.artifacts.fetch(download)).sha256);
      } catch (error) {
        restorerErrors.set(name, expected(error));
      }
    }),
  );
  return { ...state, checksums, restorerErrors };
}

/** Makes sure that the pre-upgrade backup has a program that restores etcd. `version` is the member's, if known. */
export async function supplyRestorer(
  attempt: Attempt,
  node: NodeRef,
  pointId: string,
  version?: string,
): Promise<void> {
  const host = attempt.drivers.host(node);
  const { hasEtcdutl, etcdctl } = await host.preUpgradeBackups.tools(pointId);
  if (hasEtcdutl || (etcdctl !== undefined && etcdctlRestores(etcdctl))) return;
  const release = version ?? etcdctl;
  if (release === undefined) {
    throw new BelayError('blocked', `${pointId} backed up neither etcdutl nor etcdctl on ${node.name}`, {
      remedy: `put the etcdutl of the old etcd version into /var/lib/belay/snapshots/${pointId}/origin/etcd there, and retry`,
    });
  }
  attempt.note(`fetching etcdutl ${release} for ${node.name}`);
  const { arch } = await host.facts();
  await host.preUpgradeBackups.keepRestorer(
    pointId,
    await attempt.drivers.artifacts.fetch(etcdDownload(release, arch)),
  );
}
