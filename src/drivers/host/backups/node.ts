import { z } from 'zod';
import type { NodeBackups } from '../../../domain/drivers/host.ts';
import { BelayError } from '../../../domain/errors.ts';
import type { Baseline } from '../../../domain/facts/host.ts';
import { FEATURE_KINDS } from '../../../domain/proof/features.ts';
import { runJob, safeId } from '../jobs/jobs.ts';
import type { Remote } from '../remote.ts';
import { json, lines, text } from '../shapes.ts';

const BACKUP_FORMAT = '1';

export const BASELINE: z.ZodType<Baseline> = z.object({
  node: z.string().optional(),
  kubeletVersion: z.string(),
  runtimeVersion: z.string(),
  runtimeStale: z.boolean(),
  sandboxImage: z.string(),
  residents: z.array(
    z.object({
      kind: z.enum(['DaemonSet', 'static pod']),
      apiVersion: z.string().optional(),
      namespace: z.string(),
      name: z.string(),
      hasManifest: z.boolean().optional(),
    }),
  ),
  network: z.array(
    z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('pod'), address: z.string(), node: z.string(), owner: z.string() }),
      z.object({ kind: z.literal('service'), address: z.string(), port: z.number() }),
      z.object({ kind: z.literal('dns') }),
    ]),
  ),
  isNetworkUnknown: z.boolean().optional(),
  cgroupVersion: z.literal([1, 2]).optional(),
  features: z
    .array(z.object({ kind: z.enum(FEATURE_KINDS), name: z.string(), amount: z.number().optional() }))
    .optional(),
});

const STORED = z.union([
  z.object({ format: text.refine((format) => format === BACKUP_FORMAT), baseline: json(BASELINE) }),
  z.object({ format: text.refine((format) => format !== BACKUP_FORMAT) }),
  z.strictObject({}).transform(() => undefined),
]);

export function nodeBackups(remote: Remote): NodeBackups {
  return {
    take: (job, baseline) => runJob(remote, job, ['take_snapshot', job.upgradeId, JSON.stringify(baseline)]),
    adopt: (job, from) => runJob(remote, job, ['adopt_snapshot', job.upgradeId, safeId(from)]),
    changes: async (upgradeId) =>
      (await remote.ask(['changes_since_backup', safeId(upgradeId)], z.object({ changed: lines }))).changed,
    async baseline(upgradeId) {
      const stored = await remote.ask(['read_baseline', safeId(upgradeId)], STORED);
      if (!stored || 'baseline' in stored) return stored?.baseline;
      throw new BelayError('undecided', `the node backup of ${upgradeId} has format ${stored.format}`, {
        remedy: 'use the newer belay that took it',
      });
    },
  };
}
