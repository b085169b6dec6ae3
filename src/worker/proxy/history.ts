// Decides which events of a history are the owner's. A history is append-only, but if the server has no network
// namespace, any local account can append to it. Each replay gets the same answer for the same event.
import proto, { type temporal } from '@temporalio/proto';
import type { FirstUses } from './first-uses.ts';
import type { Message } from './messages.ts';
import type { Opener } from './opener.ts';
import { PURPOSES } from './purposes.ts';
import type { Purpose } from './seal.ts';
import type { Run } from './task-token.ts';

type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

const { EventType, WorkflowTaskFailedCause } = proto.temporal.api.enums.v1;

/** Foreign events are turned into this signal, for which no workflow has a handler. */
const IGNORED_SIGNAL = 'not-from-the-owner';

export class HistoryCheck {
  /** The nonces of the child workflows being started, by the run and event id of each start request. */
  readonly #startingChildren = new Map<string, string>();

  constructor(
    private readonly opener: Opener,
    private readonly firstUses: FirstUses,
  ) {}

  /** Neutralises the opened events that are not the owner's. Returns why the run cannot go on, if it cannot. */
  check(run: Run, events: HistoryEvent[]): string | undefined {
    const sealed = events.filter(({ eventId }) => !this.opener.predatesSeals(run.runId, Number(eventId)));
    for (const event of sealed) this.#followChild(run, event);
    return sealed.map((event) => this.#check(run, event)).find(Boolean);
  }

  /** A child's sealed input stays in its parent's history. If the start failed, mark it used to prevent a replay. */
  #followChild({ runId }: Run, event: HistoryEvent): void {
    const {
      startChildWorkflowExecutionInitiatedEventAttributes: asked,
      startChildWorkflowExecutionFailedEventAttributes: failed,
      childWorkflowExecutionStartedEventAttributes: started,
    } = event;
    const place = `${runId}/${String((failed ?? started)?.initiatedEventId ?? event.eventId)}`;
    const seal = asked && this.opener.sealOf(asked.input, PURPOSES.start(asked.workflowId, asked));
    if (seal) this.#startingChildren.set(place, seal.nonce);
    const nonce = this.#startingChildren.get(place);
    if (failed && nonce) this.firstUses.isFirst(nonce, place);
    if (failed ?? started) this.#startingChildren.delete(place);
  }

  #check({ workflowId, runId }: Run, event: HistoryEvent): string | undefined {
    const { opener, firstUses } = this;
    const isOriginal = (input: Message | null | undefined, purpose: Purpose): boolean => {
      const seal = opener.sealOf(input, purpose);
      return seal !== undefined && firstUses.isFirst(seal.nonce, `${runId}/${String(event.eventId)}`);
    };
    const isSigned = (sender: { identity?: string | null }, purpose: Purpose): boolean => {
      const identity = opener.sealer.verifyIdentity(sender.identity ?? '', purpose);
      if (identity !== undefined) sender.identity = identity;
      return identity !== undefined;
    };
    const {
      workflowExecutionStartedEventAttributes: start,
      workflowExecutionSignaledEventAttributes: signal,
      workflowExecutionCancelRequestedEventAttributes: cancel,
      workflowExecutionCompletedEventAttributes: end,
      workflowTaskCompletedEventAttributes: task,
      workflowTaskFailedEventAttributes: failedTask,
      activityTaskCompletedEventAttributes: activity,
      activityTaskFailedEventAttributes: failedActivity,
      activityTaskCanceledEventAttributes: cancelledActivity,
    } = event;

    if (signal && !isOriginal(signal.input, PURPOSES.signal(workflowId, signal.signalName))) ignore(event);
    if (cancel && !isSigned(cancel, PURPOSES.cancel(workflowId))) ignore(event);
    if (end && !opener.sealOf(end.result, PURPOSES.workflowResult(runId))) end.result = null;
    if (cancelledActivity && !opener.sealOf(cancelledActivity.details, {})) cancelledActivity.details = null;
    if (failedActivity) {
      // Replace an unsealed failure: the workflow would take it as the node's failure, and roll the node back.
      const purpose = PURPOSES.activityResult(runId, failedActivity.scheduledEventId);
      if (!opener.sealOf(failedActivity.failure, purpose))
        failedActivity.failure = {
          message: "Temporal recorded a failure that belay's worker did not report",
        };
    }

    if (start && !isOriginal(start.input, PURPOSES.start(workflowId, start))) {
      start.input = null;
      return 'its owner did not start it';
    }
    if (task && !isSigned(task, PURPOSES.workflowTask(runId, task.scheduledEventId)))
      return "a worker other than its owner's ran it";
    if (
      activity &&
      !opener.sealOf(activity.result, PURPOSES.activityResult(runId, activity.scheduledEventId))
    )
      return "a worker other than its owner's completed one of its activities";
    if (failedTask?.cause === WorkflowTaskFailedCause.WORKFLOW_TASK_FAILED_CAUSE_RESET_WORKFLOW)
      return 'it was reset, and would repeat steps that it has taken';
    return undefined;
  }
}

function ignore(event: HistoryEvent): void {
  event.eventType = EventType.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED;
  event.workflowExecutionCancelRequestedEventAttributes = null;
  event.workflowExecutionSignaledEventAttributes = { signalName: IGNORED_SIGNAL };
}
