import type { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { z } from 'zod';
import { ERROR_KINDS, isErrorKind, messageOf } from '../../domain/errors.ts';
import { formatDuration } from '../../domain/format.ts';
import type { Log } from './log.ts';
import type { Metrics } from './metrics.ts';

const nodeTask = z.object({ node: z.object({ name: z.string() }) });
/** The result of a batch activity: one error or null for each node. */
const errorRecords = z.array(z.object({ kind: z.enum(ERROR_KINDS), message: z.string() }).nullable());

interface Ending {
  /** `ok`, `cancelled`, a BelayError's kind, or `error` for a failure that Temporal retries. */
  result: string;
  node?: string;
  reason?: string;
}

/** Times and logs every activity. Of its arguments, only the node's name is read. */
export function stepWatcher(log: Log, metrics: Metrics): ActivityInterceptorsFactory {
  return (context) => ({
    inbound: {
      async execute(input, next) {
        const { activityType: step, attempt, workflowExecution } = context.info;
        const [task, members] = input.args;
        const known = {
          upgrade: upgradeIdOf(workflowExecution?.workflowId),
          node: nodeOf(task),
          step,
          attempt,
        };
        const startedAtMs = performance.now();

        function report(failures: Ending[]): void {
          const durationMs = Math.round(performance.now() - startedAtMs);
          metrics.noteStep(step, failures[0]?.result ?? 'ok', durationMs);
          for (const { reason, ...ending } of failures.length > 0 ? failures : [{ result: 'ok' }]) {
            const time = formatDuration(durationMs);
            const level = reason === undefined ? 'info' : 'warn';
            const end = ending.result === 'ok' ? 'ended' : 'was cancelled';
            const message =
              reason === undefined
                ? `${step} ${end} after ${time}`
                : `${step} failed after ${time}: ${reason}`;
            log({ level, message, ...known, ...ending, durationMs });
          }
        }

        try {
          const output = await next(input);
          report(failuresInBatch(members, output));
          return output;
        } catch (error) {
          report([endingOf(error, context)]);
          throw error;
        }
      },
    },
  });
}

/** Every workflow id of an upgrade is the upgrade's id, optionally followed by a slash and more. */
export function upgradeIdOf(workflowId: string | undefined): string | undefined {
  return workflowId?.split('/')[0];
}

function nodeOf(task: unknown): string | undefined {
  return nodeTask.safeParse(task).data?.node.name;
}

function failuresInBatch(members: unknown, output: unknown): Ending[] {
  if (!Array.isArray(members)) return [];
  return (errorRecords.safeParse(output).data ?? []).flatMap((failure, position) =>
    failure ? { result: failure.kind, node: nodeOf(members[position]), reason: failure.message } : [],
  );
}

function endingOf(error: unknown, { cancellationSignal }: Context): Ending {
  const kind = error instanceof ApplicationFailure ? error.type : undefined;
  if (isErrorKind(kind)) return { result: kind, reason: messageOf(error) };
  return cancellationSignal.aborted ? { result: 'cancelled' } : { result: 'error', reason: messageOf(error) };
}
