import { z } from 'zod';
import type { SystemUpdates } from '../../../domain/drivers/host.ts';
import { BelayError } from '../../../domain/errors.ts';
import type { Update } from '../../../domain/operations/maintenance/maintenance.ts';
import { runJob, safeId } from '../jobs/jobs.ts';
import type { Remote } from '../remote.ts';
import { flag, lines, once } from '../shapes.ts';

/** Package managers print nothing while they download a large file. */
const PATIENT = { failsAs: 'blocked', idleTimeoutMs: 10 * 60_000 } as const;

/** These become arguments and pins, so they may hold no wildcard and start with no dash. */
const UPDATE = z
  .string()
  .regex(/^\w[\w.+:-]* \w[\w.+:~^-]*$/)
  .transform((line) => line.split(' ') as Update);

const AVAILABLE = z.object({
  manager: once(z.enum(['apt', 'dnf'])).optional(),
  update: z.array(UPDATE).default([]),
  unread: lines,
  keptBack: lines,
  knowsSecurity: flag.default(false),
});

export function systemUpdates(remote: Remote): SystemUpdates {
  return {
    async available(securityOnly) {
      const { manager, update, ...others } = await remote.ask(
        ['list_updates', securityOnly ? 'security' : 'all'],
        AVAILABLE,
        { ...PATIENT, what: 'listing the updates' },
      );
      // Sorted, so that nodes with the same updates share one list in the plan.
      return manager && { manager, updates: update.sort(([a], [b]) => (a < b ? -1 : 1)), ...others };
    },
    async download(upgradeId, { manager, updates }) {
      const input = updates.map((update) => update.join(' ')).join('\n');
      try {
        const options = { ...PATIENT, input, what: 'downloading the updates' };
        await remote.call(['download_updates', safeId(upgradeId), manager], options);
      } catch (error) {
        if (!(error instanceof BelayError) || error.kind !== 'blocked') throw error;
        const remedy = 'retry; if the repositories have moved on, start the patch again with --take-over';
        throw new BelayError('blocked', error.message, { ...error.details, remedy });
      }
    },
    install: (job, manager) => runJob(remote, job, ['install_updates', job.upgradeId, manager]),
  };
}
