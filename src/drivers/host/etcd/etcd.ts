import { join } from 'node:path';
import { z } from 'zod';
import type { Etcd } from '../../../domain/drivers/host.ts';
import type { Job } from '../../../domain/drivers/job.ts';
import { BelayError } from '../../../domain/errors.ts';
import { ETCD_TOOLS } from '../../../domain/etcd/members.ts';
import type { EtcdChanges } from '../../../domain/operations/restore/restore-point.ts';
import { runJob, safeId } from '../jobs/jobs.ts';
import type { Remote } from '../remote.ts';
import { callEtcd } from './calls.ts';
import { askMembers } from './members.ts';
import { hasSnapshot, receiveSnapshot } from './snapshot-file.ts';

/** To filter by revision, etcd reads every object into memory. */
const LARGEST_TO_SEARCH_BYTES = 512 * 2 ** 20;
const MAX_KEYS = 5000;
/** Left out of the count of changes: these resources change constantly, and losing them does no harm. */
const SHORT_LIVED = ['events', 'leases', 'masterleases', 'peerserverleases'];
/** Resources that have another name in etcd than in the API. */
const RESOURCES: Record<string, string> = {
  minions: 'nodes',
  'services/specs': 'services',
  'services/endpoints': 'endpoints',
};

const TOOLS = z.object({ tool: z.array(z.enum(ETCD_TOOLS)).default([]) });

export function etcd(remote: Remote, snapshotsFolder: string): Etcd {
  return {
    members: () => askMembers(remote),
    tools: async () => (await remote.ask(['etcd_tools'], TOOLS)).tool,
    async handOver(leader, nextLeader) {
      const { error } = await callEtcd(
        remote,
        [leader.endpoint, 'Maintenance/MoveLeader', { targetId: nextLeader.id }],
        15_000,
      );
      // The leader may have lost an election meanwhile.
      if (error === undefined || error.includes('not leader')) return;
      throw new BelayError('blocked', `etcd's leader did not hand over to ${nextLeader.name}`, {
        seen: [error],
      });
    },
    changesSince: (revision) => changesSince(remote, revision),
    saveSnapshot: (job) => runJob(remote, job, ['save_etcd', job.upgradeId, fileNameOf(job)]),
    async fetchSnapshot(job) {
      const path = join(snapshotsFolder, safeId(job.upgradeId), fileNameOf(job));
      if (await hasSnapshot(path)) return path;
      await receiveSnapshot(path, (stdout) =>
        remote.call(['read_etcd_snapshot', job.upgradeId, fileNameOf(job)], { stdout }),
      );
      return path;
    },
  };
}

async function changesSince(remote: Remote, revision: number): Promise<EtcdChanges | undefined> {
  const member = (await askMembers(remote)).find(({ healthy }) => healthy);
  if (member?.revision === undefined) return undefined;
  const writes = Math.max(0, member.revision - revision);
  const status = await callEtcd(remote, [member.endpoint, 'Maintenance/Status', {}]);
  if (!(Number(status.response?.dbSize) <= LARGEST_TO_SEARCH_BYTES)) return { writes };

  const range = {
    key: '/registry/',
    rangeEnd: '/registry0',
    keysOnly: true,
    minModRevision: revision + 1,
    limit: MAX_KEYS,
  };
  const { response } = await callEtcd(remote, [member.endpoint, 'KV/Range', range], 30_000);
  if (!response || response.more) return { writes };
  const objects = new Map<string, number>();
  for (const resource of response.kvs.map(({ key }) => resourceOf(key))) {
    if (!SHORT_LIVED.includes(resource)) objects.set(resource, (objects.get(resource) ?? 0) + 1);
  }
  return { writes, objects: Object.fromEntries(objects) };
}

/** The resource in an etcd key: `/registry/RESOURCE/…` or `/registry/GROUP/RESOURCE/…`. */
function resourceOf(key: string): string {
  const [, , first = '', second = ''] = key.split('/');
  return RESOURCES[first] ?? RESOURCES[`${first}/${second}`] ?? (first.includes('.') ? second : first);
}

/** A retry takes a snapshot of its own, and never overwrites the one from before the first change. */
function fileNameOf({ round }: Pick<Job, 'round'>): string {
  return `etcd-${round}.db`;
}
