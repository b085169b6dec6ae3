import { join } from 'node:path';
import { z } from 'zod';
import type { Etcd, Job } from '../../../domain/host.ts';
import { runJob, safeId } from '../jobs/jobs.ts';
import type { Remote } from '../remote.ts';
import { lines, parseJson, text } from '../shapes.ts';
import { receiveSnapshot } from './snapshot-file.ts';

const MEMBERS = z.array(z.object({ endpoint: z.string(), health: z.boolean() }));

export function staticPodEtcd(remote: Remote, snapshotsFolder: string): Etcd {
  return {
    async members() {
      const { health, own } = await remote.ask(
        ['etcd_health'],
        z.object({ health: text.optional(), own: lines }),
      );
      // A member that is not running has no vote to lose.
      if (health === undefined) return [];
      const members = MEMBERS.safeParse(parseJson(health)).data ?? [
        { endpoint: own[0] ?? 'this node', health: false },
      ];
      return members.map(({ endpoint, health: healthy }) => ({
        endpoint,
        healthy,
        isOwn: own.includes(endpoint),
      }));
    },
    saveSnapshot: (job) => runJob(remote, job, ['save_etcd', job.upgradeId, fileNameOf(job)]),
    async fetchSnapshot(job) {
      const path = join(snapshotsFolder, safeId(job.upgradeId), fileNameOf(job));
      await receiveSnapshot(path, (stdout) =>
        remote.call(['read_etcd_snapshot', job.upgradeId, fileNameOf(job)], { stdout }),
      );
      return path;
    },
  };
}

/** A retry takes a snapshot of its own, and never overwrites the one from before the first change. */
function fileNameOf({ round }: Job): string {
  return `etcd-${round}.db`;
}
