import { getClient } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import type { InFlight } from '../domain/rollout.ts';
import type { VisitMemo } from '../domain/upgrade.ts';
import type { Outcome, Report } from '../domain/visit.ts';

/** Reports for the visits whose workflows have closed, as when someone terminated one. */
export async function reportsOfClosedVisits(visits: (InFlight & { index: number })[]): Promise<Report[]> {
  const reports: Report[] = [];
  for (const { index, round, workflowId } of visits) {
    const outcome = await outcomeOf(workflowId);
    if (outcome) reports.push({ index, round, outcome });
  }
  return reports;
}

async function outcomeOf(workflowId: string): Promise<Outcome | undefined> {
  const handle = getClient().workflow.getHandle<() => Promise<Outcome>>(workflowId);
  try {
    const { status, memo } = await handle.describe();
    if (status.name === 'RUNNING') return undefined;
    return status.name === 'COMPLETED' ? await handle.result() : cutShort(status.name.toLowerCase(), memo);
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return cutShort('deleted');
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
