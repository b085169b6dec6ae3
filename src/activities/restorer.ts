/** From 3.6 only etcdutl restores a snapshot, and Kubernetes' image of etcd may not have it. */
import { etcdDownload } from '../domain/downloads.ts';
import { BelayError, expected } from '../domain/errors.ts';
import { membersWithoutRestorer } from '../domain/etcd-survey.ts';
import { etcdctlRestores } from '../domain/etcd-versions.ts';
import type { Plan } from '../domain/plan.ts';
import type { Survey } from '../domain/survey.ts';
import type { World } from '../domain/world.ts';
import type { Attempt } from './attempt.ts';
import type { NodeRef } from '../domain/cluster.ts';

/** Tries the releases that a restore point would take it from. An upgrade can go ahead without them. */
export async function withRestorers(world: World, survey: Survey, { profiles }: Plan): Promise<Survey> {
  if (!profiles.some(({ restorePoint }) => restorePoint && !restorePoint.snapshotOnly)) return survey;
  const checksums = new Map(survey.checksums);
  const restorerErrors = new Map<string, BelayError>();
  await Promise.all(
    membersWithoutRestorer(survey).map(async ({ name, facts, version }) => {
      const download = etcdDownload(version, facts.arch);
      try {
        checksums.set(download.url, (await world.artifacts.fetch(download)).sha256);
      } catch (error) {
        restorerErrors.set(name, expected(error));
      }
    }),
  );
  return { ...survey, checksums, restorerErrors };
}

/** Sees that the host's origin has a program that restores. `version` is that of its member, if known. */
export async function supplyRestorer(
  attempt: Attempt,
  node: NodeRef,
  pointId: string,
  version?: string,
): Promise<void> {
  const host = attempt.world.host(node);
  const { hasEtcdutl, etcdctl } = await host.origins.tools(pointId);
  if (hasEtcdutl || (etcdctl !== undefined && etcdctlRestores(etcdctl))) return;
  const release = version ?? etcdctl;
  if (release === undefined) {
    throw new BelayError('blocked', `${pointId} kept neither etcdutl nor etcdctl on ${node.name}`, {
      remedy: `put the etcdutl of that time into /var/lib/belay/snapshots/${pointId}/origin/etcd there, and retry`,
    });
  }
  attempt.note(`fetching etcdutl ${release} for ${node.name}`);
  const { arch } = await host.facts();
  await host.origins.keepRestorer(pointId, await attempt.world.artifacts.fetch(etcdDownload(release, arch)));
}
