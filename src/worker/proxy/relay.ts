// Relays one call: seals the request, sends it, opens the response, and withholds any task that is not the owner's.
import { type ServiceError, status } from '@grpc/grpc-js';
import type { HistoryCheck } from './history.ts';
import type { Message, api } from './messages.ts';
import type { Opener } from './opener.ts';
import { PURPOSES } from './purposes.ts';
import { sealRequest } from './requests.ts';
import { type Run, taskOf } from './task-token.ts';
import { type CallOptions, type Method, type Upstream, methodOf } from './upstream.ts';

type Namespace = string | null | undefined;
type Send = <Response extends Message>(request: Message) => Promise<Response>;

const RUN_ID_LENGTH = 36;
const RUN_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Refused up front: the server would accept these calls, and the proxy would then ignore them or end the workflow. */
export const REFUSALS: Record<string, string | undefined> = {
  StartBatchOperation: 'belay does not accept batch operations. Signal or cancel one workflow at a time.',
  SignalWithStartWorkflowExecution: 'belay accepts a signal only for a workflow that is running.',
  ResetWorkflowExecution:
    'A reset would repeat steps on nodes. Use belay retry, or belay upgrade --take-over.',
  RespondActivityTaskCompletedById:
    "Only belay's worker may complete a step. To leave a node out, use belay skip.",
  RespondActivityTaskFailedById:
    "Only belay's worker may fail a step. To stop the operation, use belay abort.",
};

export class Relay {
  constructor(
    private readonly upstream: Upstream,
    private readonly opener: Opener,
    private readonly histories: HistoryCheck,
  ) {}

  async call(method: Method, request: Message, options?: CallOptions): Promise<Message> {
    const details = REFUSALS[method.name];
    if (details) throw Object.assign(new Error(details), { code: status.FAILED_PRECONDITION, details });
    const send: Send = async <Response extends Message>(message: Message) => {
      sealRequest(this.opener.sealer, method.request, message);
      const response = await this.upstream.call<Response>(method, message, options);
      this.opener.open(method.response, response);
      return response;
    };
    const { namespace } = request as { namespace: Namespace };

    // In place of a foreign task the worker gets an empty poll, which is a normal result.
    switch (method.name) {
      case 'PollWorkflowTaskQueue':
        return (await this.#ownWorkflowTask(namespace, await send(request))) ?? {};
      case 'PollActivityTaskQueue':
        return (await this.#ownActivityTask(request, await send(request))) ?? {};
      case 'RespondWorkflowTaskCompleted': {
        const response = await send<api.IRespondWorkflowTaskCompletedResponse>(request);
        response.workflowTask &&= await this.#ownWorkflowTask(namespace, response.workflowTask);
        return response;
      }
      case 'GetWorkflowExecutionHistory':
        return this.#history(request, send);
      default:
        return send(request);
    }
  }

  async #ownWorkflowTask(
    namespace: Namespace,
    task: api.IPollWorkflowTaskQueueResponse,
  ): Promise<api.IPollWorkflowTaskQueueResponse | undefined> {
    const run = task.workflowExecution as Run | null;
    const refusal = run && this.histories.check(run, task.history?.events ?? []);
    if (!refusal) return task;
    await this.#terminate(namespace, run, refusal);
    return undefined;
  }

  async #ownActivityTask(
    { namespace, taskQueue }: api.IPollActivityTaskQueueRequest,
    task: api.IPollActivityTaskQueueResponse,
  ): Promise<api.IPollActivityTaskQueueResponse | undefined> {
    if (!task.taskToken?.length) return task;
    const { workflowId, runId, scheduledEventId } = taskOf(task.taskToken);
    if (scheduledEventId > 0 && this.opener.predatesSeals(runId, scheduledEventId)) return task;
    const seal = this.opener.sealOf(task.input, PURPOSES.activity(runId, task, taskQueue?.name));
    if (scheduledEventId <= Number(seal?.purpose.lastEventId)) return task;
    const reason = 'it has an activity that its owner did not schedule';
    if (workflowId) await this.#terminate(namespace, { workflowId, runId }, reason);
    return undefined;
  }

  /** Events do not name their run. If the request does not either, this picks the latest run for all pages. */
  async #history(request: api.IGetWorkflowExecutionHistoryRequest, send: Send): Promise<Message> {
    const { namespace, execution } = request;
    const token = Buffer.from(request.nextPageToken ?? []);
    // The server also accepts other spellings of a run id, which no seal would match.
    const namedRunId = RUN_ID.exec(execution?.runId ?? '')?.[0];
    const prefixLength = namedRunId ? 0 : RUN_ID_LENGTH;
    const run = {
      workflowId: execution?.workflowId ?? '',
      runId: namedRunId ?? (token.subarray(0, prefixLength).toString() || (await this.#runIdOf(request))),
    };

    const page = await send<api.IGetWorkflowExecutionHistoryResponse>(
      Object.assign(request, { execution: run, nextPageToken: token.subarray(prefixLength) }),
    );
    // Still return the page, for reports. The run is terminated, so a worker that replays it can do nothing.
    const refusal = this.histories.check(run, page.history?.events ?? []);
    if (refusal) await this.#terminate(namespace, run, refusal);
    if (page.nextPageToken?.length)
      page.nextPageToken = Buffer.concat([Buffer.from(run.runId.slice(0, prefixLength)), page.nextPageToken]);
    return page;
  }

  async #runIdOf({ namespace, execution }: api.IGetWorkflowExecutionHistoryRequest): Promise<string> {
    const { workflowExecutionInfo } = await this.upstream.call<api.IDescribeWorkflowExecutionResponse>(
      methodOf('DescribeWorkflowExecution'),
      { namespace, execution },
    );
    return workflowExecutionInfo?.execution?.runId ?? '';
  }

  async #terminate(namespace: Namespace, workflowExecution: Run, refusal: string): Promise<void> {
    const reason = `belay does not run this workflow: ${refusal}`;
    try {
      const request = { namespace, workflowExecution, reason, identity: 'belay-proxy' };
      await this.upstream.call(methodOf('TerminateWorkflowExecution'), request);
      console.error(
        `${new Date().toISOString()} WARN ${JSON.stringify(workflowExecution.workflowId)}: ${reason}`,
      );
    } catch (error) {
      // NOT_FOUND means that the workflow has already closed.
      if ((error as ServiceError).code !== status.NOT_FOUND) throw error;
    }
  }
}
