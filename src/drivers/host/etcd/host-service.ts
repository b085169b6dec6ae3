import { z } from 'zod';
import type { EtcdUnit } from '../../../domain/drivers/host.ts';
import { versionIn } from '../../../domain/version.ts';
import { runJob } from '../jobs/jobs.ts';
import type { Remote } from '../remote.ts';
import { flag, lines, text } from '../shapes.ts';

const SERVICE = z.object({
  instance: text.optional(),
  isPlainBinary: flag,
  servesV2: flag,
  experimental: lines.transform((names) => [...new Set(names)]),
  hasEventsMember: flag,
});

export function etcdUnit(remote: Remote): EtcdUnit {
  return {
    inspect: () => remote.ask(['inspect_etcd_unit'], SERVICE),
    unpack: async () =>
      versionIn(
        (await remote.ask(['unpack_etcd'], z.object({ version: text }), { failsAs: 'blocked' })).version,
      ),
    swap: (job, files) => runJob(remote, job, ['swap_etcd', job.upgradeId, files]),
    recentLog: async () => (await remote.ask(['etcd_log'], z.object({ line: lines }))).line,
  };
}
