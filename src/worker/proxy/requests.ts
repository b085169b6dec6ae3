// Seals what the owner sends to the server.
import type { temporal } from '@temporalio/proto';
import type protobuf from 'protobufjs';
import { type Message, type api, rewrite } from './messages.ts';
import { PURPOSES } from './purposes.ts';
import type { Purpose, Sealable, Sealer } from './seal.ts';
import { type Task, taskOf } from './task-token.ts';

export function sealRequest(sealer: Sealer, type: protobuf.Type, request: Message): void {
  const purposes = new Purposes();
  const seal = (name: Sealable, message: Message): Message =>
    sealer.seal(name, message, purposes.of(message));

  rewrite(type, request, {
    StartWorkflowExecutionRequest: before((start: api.IStartWorkflowExecutionRequest) => {
      purposes.ofStart(start.workflowId, start);
    }),
    SignalWorkflowExecutionRequest: before((signal: api.ISignalWorkflowExecutionRequest) => {
      const purpose = PURPOSES.signal(signal.workflowExecution?.workflowId, signal.signalName);
      purposes.set((signal.input ??= {}), purpose);
    }),
    RequestCancelWorkflowExecutionRequest: before((cancel: api.IRequestCancelWorkflowExecutionRequest) => {
      const purpose = PURPOSES.cancel(cancel.workflowExecution?.workflowId);
      cancel.identity = sealer.signIdentity(cancel.identity ?? '', purpose);
    }),
    RespondWorkflowTaskCompletedRequest: before((answer: api.IRespondWorkflowTaskCompletedRequest) => {
      const task = taskOf(answer.taskToken);
      const purpose = PURPOSES.workflowTask(task.runId, task.scheduledEventId);
      answer.identity = sealer.signIdentity(answer.identity ?? '', purpose);
      purposes.ofCommands(task, answer.commands ?? []);
    }),
    RespondActivityTaskCompletedRequest: before((answer: api.IRespondActivityTaskCompletedRequest) => {
      purposes.ofActivityResult(answer.taskToken, (answer.result ??= {}));
    }),
    RespondActivityTaskFailedRequest: before((answer: api.IRespondActivityTaskFailedRequest) => {
      purposes.ofActivityResult(answer.taskToken, (answer.failure ??= {}));
    }),

    Payload: (payload: Message) => seal('Payload', payload),
    Payloads: (payloads: Message) => ({ payloads: [seal('Payloads', payloads)] }),
    Failure(failure: temporal.api.failure.v1.IFailure) {
      // These fields stay unsealed, because the server decides on a retry by them.
      const { type: kind, nonRetryable, nextRetryDelay } = failure.applicationFailureInfo ?? {};
      return {
        message: 'sealed by belay',
        encodedAttributes: seal('Failure', failure),
        applicationFailureInfo: { type: kind, nonRetryable, nextRetryDelay },
      };
    },
  });
}

/** A visitor that does its work before the message's fields are visited. */
function before<M extends Message>(work: (message: M) => void): (message: M, visitFields: () => void) => M {
  return (message, visitFields) => {
    work(message);
    visitFields();
    return message;
  };
}

/** The purposes of the parts of one request. An absent input becomes an empty one, so that it has a seal too. */
class Purposes {
  readonly #purposes = new Map<Message, Purpose>();

  of(part: Message): Purpose | undefined {
    return this.#purposes.get(part);
  }

  set(part: Message, purpose: Purpose): void {
    this.#purposes.set(part, purpose);
  }

  ofStart(
    workflowId: string | null | undefined,
    start: Pick<api.IStartWorkflowExecutionRequest, 'workflowType' | 'taskQueue' | 'input' | 'memo'>,
  ): void {
    this.set((start.input ??= {}), PURPOSES.start(workflowId, start));
    this.#ofMemo(workflowId, start.memo);
  }

  ofActivityResult(taskToken: Uint8Array | null | undefined, result: Message): void {
    const { runId, scheduledEventId } = taskOf(taskToken);
    this.set(result, PURPOSES.activityResult(runId, scheduledEventId));
  }

  ofCommands(
    { workflowId, runId, startedEventId }: Task,
    commands: temporal.api.command.v1.ICommand[],
  ): void {
    // The server writes one event for the task's end and one for each command, so a replayed copy has a higher id.
    const lastEventId = startedEventId + 1 + commands.length;
    for (const command of commands) {
      const {
        scheduleActivityTaskCommandAttributes: activity,
        startChildWorkflowExecutionCommandAttributes: child,
        continueAsNewWorkflowExecutionCommandAttributes: nextRun,
        signalExternalWorkflowExecutionCommandAttributes: signal,
        completeWorkflowExecutionCommandAttributes: end,
        modifyWorkflowPropertiesCommandAttributes: properties,
      } = command;
      if (activity) {
        const purpose = PURPOSES.activity(runId, activity, activity.taskQueue?.name);
        this.set((activity.input ??= {}), { ...purpose, lastEventId });
        // No eager execution, so every activity comes through a poll, where its task queue is checked.
        activity.requestEagerExecution = false;
      }
      if (child) this.ofStart(child.workflowId, child);
      if (nextRun) this.ofStart(workflowId, nextRun);
      if (signal)
        this.set((signal.input ??= {}), PURPOSES.signal(signal.execution?.workflowId, signal.signalName));
      if (end) this.set((end.result ??= {}), PURPOSES.workflowResult(runId));
      if (properties) this.#ofMemo(workflowId, properties.upsertedMemo);
    }
  }

  #ofMemo(
    workflowId: string | null | undefined,
    memo: temporal.api.common.v1.IMemo | null | undefined,
  ): void {
    for (const field of Object.values(memo?.fields ?? {})) this.set(field, PURPOSES.memo(workflowId));
  }
}
