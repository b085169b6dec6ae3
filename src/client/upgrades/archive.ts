/** Reads what Temporal stores of an upgrade's past. None of it needs a Temporal worker. */
import {
  WorkflowNotFoundError,
  type WorkflowExecutionDescription,
  type WorkflowExecutionInfo,
} from '@temporalio/client';
import type { Payload } from '@temporalio/common';
import type { temporal as proto } from '@temporalio/proto';
import pLimit from 'p-limit';
import { GOALS, type Goal } from '../../domain/operations/index.ts';
import { SEARCH_ATTRIBUTES, WORKFLOW_TYPES, type VisitMemo } from '../../domain/rollout/workflow.ts';
import type { Journal } from '../../domain/visit/visit.ts';
import type { Temporal } from './temporal.ts';

export type HistoryEvent = proto.api.history.v1.IHistoryEvent;

const LONG_CALL_MS = 120_000;
const PAGE_SIZE = 200;
const CALLS_AT_ONCE = 8;

export interface PastVisit {
  workflowId: string;
  node: string;
  goal: Goal;
  startedAtMs: number;
  /** Absent while it runs. */
  endedAtMs?: number;
  /** Absent until a Temporal worker has first run the visit. */
  journal?: Journal;
}

/** Oldest first. */
export async function visitsOfUpgrade(temporal: Temporal, id: string, node?: string): Promise<PastVisit[]> {
  const ofNode = node === undefined ? '' : ` AND ${SEARCH_ATTRIBUTES.node} = ${JSON.stringify(node)}`;
  const query = `${SEARCH_ATTRIBUTES.upgrade} = ${JSON.stringify(id)} AND WorkflowType != '${WORKFLOW_TYPES.cluster}'${ofNode}`;
  // Temporal's listing lags, so describe each run that is still open.
  const runs = await pLimit(CALLS_AT_ONCE).map(
    await listRuns(temporal, query),
    async (run): Promise<Omit<WorkflowExecutionInfo, 'raw'>> =>
      run.closeTime ? run : temporal.call((client) => client.workflow.getHandle(run.workflowId).describe()),
  );
  return runs.map(({ workflowId, type, typedSearchAttributes, startTime, closeTime, memo }) => ({
    workflowId,
    node: String(
      typedSearchAttributes.getAll().find(({ key }) => key.name === SEARCH_ATTRIBUTES.node)?.value,
    ),
    goal: GOALS.find((goal) => WORKFLOW_TYPES[goal] === type) ?? 'upgrade',
    startedAtMs: startTime.getTime(),
    endedAtMs: closeTime?.getTime(),
    journal: (memo as VisitMemo | undefined)?.journal,
  }));
}

/** Oldest first. */
export function listRuns(temporal: Temporal, query: string): Promise<WorkflowExecutionInfo[]> {
  return temporal.call(async (client) => {
    const runs: WorkflowExecutionInfo[] = [];
    for await (const run of client.workflow.list({ query, pageSize: PAGE_SIZE })) runs.push(run);
    return runs.sort((a, b) => a.startTime.getTime() - b.startTime.getTime());
  }, LONG_CALL_MS);
}

export async function eventsOf(
  temporal: Temporal,
  workflowId: string,
  runId?: string,
): Promise<HistoryEvent[]> {
  const history = await temporal.call(
    (client) => client.workflow.getHandle(workflowId, runId).fetchHistory(),
    LONG_CALL_MS,
  );
  return history.events ?? [];
}

/** Undefined if there is no such workflow. */
export async function describe(
  temporal: Temporal,
  workflowId: string,
): Promise<WorkflowExecutionDescription | undefined> {
  try {
    return await temporal.call((client) => client.workflow.getHandle(workflowId).describe());
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/** The input of the workflow's latest run. */
export async function inputOf(temporal: Temporal, workflowId: string): Promise<unknown> {
  const { history } = await temporal.call((client) =>
    client.workflowService.getWorkflowExecutionHistory({
      namespace: client.options.namespace,
      execution: { workflowId },
      maximumPageSize: 1,
    }),
  );
  const input = history?.events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads?.[0];
  if (!input) throw new Error(`the history of ${workflowId} does not begin with its plan`);
  return decode(temporal, input);
}

export function decode({ service }: Temporal, payload: Payload | null | undefined): unknown {
  return payload
    ? service.client.options.loadedDataConverter.payloadConverter.fromPayload(payload)
    : undefined;
}

export function millisecondsOf(time: HistoryEvent['eventTime']): number {
  return Number(time?.seconds) * 1000 + Math.round((time?.nanos ?? 0) / 1e6);
}
