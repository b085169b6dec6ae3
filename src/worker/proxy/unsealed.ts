import type { temporal } from '@temporalio/proto';
import { type api, millisecondsOf, rewrite } from './messages.ts';
import { digestOf } from './opener.ts';
import { type Upstream, methodOf } from './upstream.ts';

const NAMESPACE = 'default';

/**
 * Reads the memos and heartbeats of the workflows that an earlier belay left open. Unlike events, those have no
 * time that would tell them from what a stranger writes later.
 */
export async function unsealedPayloads(upstream: Upstream, sealedSinceMs: number): Promise<string[]> {
  const digests = new Set<string>();
  const describe = methodOf('DescribeWorkflowExecution');
  const query = "ExecutionStatus = 'Running'";
  let page: api.IListWorkflowExecutionsResponse = {};
  do {
    const { nextPageToken } = page;
    page = await upstream.call(methodOf('ListWorkflowExecutions'), {
      namespace: NAMESPACE,
      query,
      nextPageToken,
    });
    for (const { execution, startTime } of page.executions ?? []) {
      if (!startTime || millisecondsOf(startTime) >= sealedSinceMs) continue;
      // By id alone: the listing lags, and the workflow may have continued as new.
      const request = { namespace: NAMESPACE, execution: { workflowId: execution?.workflowId } };
      rewrite(describe.response, await upstream.call(describe, request), {
        Payload: (payload: temporal.api.common.v1.IPayload) => (digests.add(digestOf(payload)), payload),
      });
    }
  } while (page.nextPageToken?.length);
  return [...digests];
}
