/** Reads all operator commands from an upgrade's history, since its memo keeps only the latest. */
import { NODE_VERBS, UPGRADE_VERBS } from '../../domain/rollout/commands.ts';
import type { CommandReceipt } from '../../domain/rollout/rollout.ts';
import type { UpgradeMemo } from '../../domain/rollout/workflow.ts';
import { failureIn, type Failure } from '../../domain/visit/visit.ts';
import { decode, eventsOf, listRuns, millisecondsOf, type HistoryEvent } from './archive.ts';
import type { Temporal } from './temporal.ts';

const VERBS: string[] = [...UPGRADE_VERBS, ...NODE_VERBS];

export interface Decision extends CommandReceipt {
  atMs: number;
  by: string;
}

export interface Decisions {
  orders: Decision[];
  /** Staging failures, by visit index. Staging has no workflow of its own to record them. */
  stagingFailures: { index: number; atMs: number; failure: Failure }[];
}

type Progress = UpgradeMemo['progress'];

export async function decisionsOf(temporal: Temporal, id: string): Promise<Decisions> {
  const found: Decisions = { orders: [], stagingFailures: [] };
  const runs = await listRuns(temporal, `WorkflowId = ${JSON.stringify(id)}`);
  // Skip the many runs with no new command. The last run is fetched by workflow id, since the listing lags.
  for (const { runId, memo, status } of runs) {
    const latest = (memo?.progress as Progress)?.rollout.orders.at(-1)?.number ?? 0;
    if (status.name === 'CONTINUED_AS_NEW' && latest > (found.orders.at(-1)?.number ?? 0))
      read(temporal, await eventsOf(temporal, id, runId), found);
  }
  read(temporal, await eventsOf(temporal, id), found);
  return found;
}

function read(temporal: Temporal, events: HistoryEvent[], { orders, stagingFailures }: Decisions): void {
  /** Commands with no receipt yet. `by` is the sender that Temporal recorded, used if the command names none. */
  const sent: { atMs: number; by: string }[] = [];
  for (const event of events) {
    const atMs = millisecondsOf(event.eventTime);
    const signal = event.workflowExecutionSignaledEventAttributes;
    const sender = VERBS.includes(signal?.signalName ?? '')
      ? signal
      : event.workflowExecutionCancelRequestedEventAttributes;
    if (sender) sent.push({ atMs, by: sender.identity || 'unknown' });

    const memo = event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields?.progress;
    const { orders: receipts = [], records = {} } = (decode(temporal, memo) as Progress)?.rollout ?? {};
    for (const receipt of receipts.filter(({ number }) => number > (orders.at(-1)?.number ?? 0))) {
      const origin = sent.shift() ?? { atMs, by: 'unknown' };
      orders.push({ ...receipt, atMs: origin.atMs, by: receipt.by ?? origin.by });
    }
    for (const [key, { outcome }] of Object.entries(records)) {
      const [index, failure] = [Number(key), failureIn(outcome)];
      const isKnown = stagingFailures.some(
        (each) => each.index === index && each.failure.message === failure?.message,
      );
      if (failure?.step === 'stage' && !isKnown) stagingFailures.push({ index, atMs, failure });
    }
  }
}
