import { getClient } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import pLimit from 'p-limit';
import type { InFlight } from '../../domain/rollout/rollout.ts';
import type { VisitMemo } from '../../domain/rollout/workflow.ts';
import type { LiveProgress, Outcome, Report, StepNote } from '../../domain/visit/visit.ts';

const CALLS_AT_ONCE = 8;
const CALL_TIMEOUT_MS = 30_000;

/** Returns a report for each visit whose workflow has closed (as when terminated), and the progress of the others. */
export async function reportsOfClosedVisits(
  visits: (InFlight & { index: number })[],
  mostProgressReads = 0,
): Promise<(Report | LiveProgress)[]> {
  const news = await pLimit(CALLS_AT_ONCE).map(visits, async ({ index, round, workflowId }) => ({
    index,
    round,
    ...(await getClient().withDeadline(Date.now() + CALL_TIMEOUT_MS, () => lookAt(workflowId))),
  }));
  return news.filter((each, place) => 'outcome' in each || place < mostProgressReads);
}

async function lookAt(
  workflowId: string,
): Promise<{ outcome: Outcome } | Pick<LiveProgress, 'progress' | 'note'>> {
  const client = getClient();
  const handle = client.workflow.getHandle<() => Promise<Outcome | undefined>>(workflowId);
  try {
    const { status, memo, raw } = await handle.describe();
    // belay always ends a visit with an outcome, so an empty result means that something else completed it.
    if (status.name === 'COMPLETED')
      return { outcome: (await handle.result()) ?? cutShort('ended by someone else', memo) };
    if (status.name !== 'RUNNING') return { outcome: cutShort(status.name.toLowerCase(), memo) };
    const heartbeat = raw.pendingActivities?.[0]?.heartbeatDetails?.payloads?.[0];
    const { payloadConverter } = client.options.loadedDataConverter;
    const stepNote = heartbeat && payloadConverter.fromPayload<StepNote | undefined>(heartbeat);
    return { progress: (memo as VisitMemo | undefined)?.progress, note: stepNote?.note };
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return { outcome: cutShort('deleted') };
    throw error;
  }
}

function cutShort(how: string, memo?: VisitMemo): Outcome {
  const step = memo?.progress?.step ?? 'stage';
  return {
    result: 'failed',
    left: 'unproved',
    failure: { step, kind: 'undecided', message: `its workflow was ${how}` },
  };
}
