import { z } from 'zod';
import type { Workspace } from '../../../domain/drivers/host.ts';
import type { Job, JobState } from '../../../domain/drivers/job.ts';
import { BelayError } from '../../../domain/errors.ts';
import { linesWithoutPrivateKeys } from '../../../domain/diagnosis/redaction.ts';
import type { ShellCall } from '../functions.ts';
import { seconds, type Remote } from '../remote.ts';
import { flag, lines, once } from '../shapes.ts';

const MAX_OUTPUT_LINES = 40;

const JOB = z.object({
  state: once(z.enum(['running', 'succeeded', 'failed', 'timed-out', 'unsettled', 'refused'])),
  line: lines,
});

/** Runs a shell function as this job, or attaches to it. */
export async function runJob(remote: Remote, job: Job, argv: ShellCall): Promise<JobState> {
  if (argv.some((argument) => argument.includes('\n'))) {
    throw new BelayError('blocked', `an argument of ${job.step} holds a line break`);
  }
  const { upgradeId, round, step, timeoutMs } = job;
  const { state, line } = await remote.ask(
    ['job', safeId(upgradeId), String(round), step, seconds(timeoutMs), ...argv],
    JOB,
  );
  const reason = line.at(-1) ?? 'no reason given';
  if (state === 'refused') throw new BelayError('superseded', `the node refused ${step}: ${reason}`);
  if (state === 'unsettled') throw new BelayError('undecided', `${step} could not run: ${reason}`);
  const log = linesWithoutPrivateKeys(line);
  return { state, log, output: log.filter((each) => !each.startsWith('$ ')).slice(-MAX_OUTPUT_LINES) };
}

export function workspace(remote: Remote): Workspace {
  return {
    async claim(upgradeId) {
      await remote.call(['claim_node', safeId(upgradeId)], { failsAs: 'blocked' });
    },
    async hasBegun({ upgradeId, round, step }) {
      return (
        await remote.ask(
          ['inspect_job', safeId(upgradeId), String(round), step],
          z.object({ hasBegun: flag }),
        )
      ).hasBegun;
    },
    async release(upgradeId, prunes) {
      return (await remote.ask(['release_node', safeId(upgradeId), prunes], z.object({ released: flag })))
        .released;
    },
  };
}

/** Validates an upgrade id. It names folders and units as root, and may come from an annotation that anyone wrote. */
export function safeId(upgradeId: string): string {
  if (/^[a-z0-9][a-z0-9.-]{0,99}$/.test(upgradeId)) return upgradeId;
  throw new BelayError('blocked', `${JSON.stringify(upgradeId)} is not the id of an upgrade`);
}
