// A database may hold workflows from before belay used seals. They are listed once, before the proxy admits anyone, and
// only what is on that list is trusted without a seal.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type ServiceError, status } from '@grpc/grpc-js';
import proto, { type temporal } from '@temporalio/proto';
import { type api, rewrite } from './messages.ts';
import { isSealed } from './seal.ts';
import { type Upstream, methodOf } from './upstream.ts';

type Payload = temporal.api.common.v1.IPayload;

const NAMESPACE = 'default';
const SETTLE_TIMEOUT_MS = 40_000;
const LOOK_INTERVAL_MS = 1_000;
const { PENDING_WORKFLOW_TASK_STATE_STARTED } = proto.temporal.api.enums.v1.PendingWorkflowTaskState;

export interface Unsealed {
  /** By run id. */
  runs: Record<string, { lastEventId: number; isOpen: boolean }>;
  /** The SHA-256 of each memo and heartbeat of the open runs. Unlike events, memos and heartbeats can be replaced. */
  digests: string[];
}

export function digestOf(payload: Payload): string {
  return createHash('sha256')
    .update(payload.data ?? '')
    .digest('hex');
}

/** Lists the runs once the server has finished its pending work, such as starting a child or delivering a signal. */
export async function listUnsealed(upstream: Upstream): Promise<Unsealed> {
  const endMs = performance.now() + SETTLE_TIMEOUT_MS;
  let last: Unsealed | undefined;
  for (;;) {
    const { unsealed, isBusy } = await look(upstream);
    if ((!isBusy && isDeepStrictEqual(unsealed, last)) || performance.now() > endMs) return unsealed;
    last = unsealed;
    await sleep(LOOK_INTERVAL_MS);
  }
}

async function look(upstream: Upstream): Promise<{ unsealed: Unsealed; isBusy: boolean }> {
  const runs: Unsealed['runs'] = {};
  const digests = new Set<string>();
  let isBusy = false;
  const describe = methodOf('DescribeWorkflowExecution');

  for await (const listed of everyRun(upstream)) {
    if (Object.values(listed.memo?.fields ?? {}).some(isSealed))
      throw new Error('the database was sealed with other keys: put keys.json back from your backup');
    const { execution } = listed;
    const described = listed.closeTime
      ? undefined
      : await upstream
          .call<api.IDescribeWorkflowExecutionResponse>(describe, { namespace: NAMESPACE, execution })
          .catch(unlessDeleted);
    const { historyLength, closeTime } = described?.workflowExecutionInfo ?? listed;
    runs[execution?.runId ?? ''] = { lastEventId: Number(historyLength), isOpen: !closeTime };
    if (!described) continue;
    rewrite(describe.response, described, {
      Payload: (payload: Payload) => (digests.add(digestOf(payload)), payload),
    });
    // Events that arrive during a workflow task get their ids only when it ends.
    isBusy ||= described.pendingWorkflowTask?.state === PENDING_WORKFLOW_TASK_STATE_STARTED;
  }
  return { unsealed: { runs, digests: [...digests].sort() }, isBusy };
}

async function* everyRun(
  upstream: Upstream,
): AsyncGenerator<temporal.api.workflow.v1.IWorkflowExecutionInfo> {
  let page: api.IListWorkflowExecutionsResponse = {};
  do {
    const request = { namespace: NAMESPACE, pageSize: 500, nextPageToken: page.nextPageToken };
    page = await upstream.call(methodOf('ListWorkflowExecutions'), request);
    yield* page.executions ?? [];
  } while (page.nextPageToken?.length);
}

function unlessDeleted(error: unknown): undefined {
  if ((error as ServiceError).code !== status.NOT_FOUND) throw error;
}
