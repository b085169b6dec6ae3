/** Finds notices that have not reached a webhook. Each is a separate workflow that never reports to the upgrade. */
import { WorkflowFailedError } from '@temporalio/client';
import { messageOf } from '../../domain/errors.ts';
import { NOTICE_EVENTS } from '../../domain/integrations/integrations.ts';
import { WORKFLOW_TYPES } from '../../domain/rollout/workflow.ts';
import type { StepNote } from '../../domain/visit/visit.ts';
import { decode, describe } from './archive.ts';
import { pollUntil, type Temporal } from './temporal.ts';
import type { UpgradeView, WebhookFailure } from './view.ts';

/** A cap, because an upgrade that asks for approvals sends thousands of notices. */
const MAX_READ = 50;
/** An undelivered notice younger than this does not count as failing yet. */
const USUAL_DELIVERY_MS = 3000;

type DeliveryState = WebhookFailure | 'delivered' | 'on-its-way';

export class WebhookReader {
  /** A cache of the notices that have ended, by workflow id. */
  private readonly ended = new Map<string, DeliveryState>();

  constructor(private readonly temporal: Temporal) {}

  /** Oldest first. With `waits`, as before a command exits, briefly waits for notices that are still being sent. */
  async failuresOf(view: UpgradeView, waits = false): Promise<WebhookFailure[]> {
    if (!view.rollout.notified) return [];
    const deliveries = await pollUntil(
      () => this.deliveriesOf(view),
      (seen) => !seen.includes('on-its-way'),
      waits ? USUAL_DELIVERY_MS + 1000 : 0,
    );
    return deliveries.filter((delivery) => typeof delivery === 'object').sort((a, b) => a.notice - b.notice);
  }

  private async deliveriesOf({ id, rollout }: UpgradeView): Promise<DeliveryState[]> {
    const prefix = `${id}/notice/`;
    const query = `WorkflowType = '${WORKFLOW_TYPES.notification}' AND WorkflowId STARTS_WITH ${JSON.stringify(prefix)} AND ExecutionStatus != 'Completed'`;
    const { executions } = await this.temporal.call((client) =>
      client.workflowService.listWorkflowExecutions({
        namespace: client.options.namespace,
        query,
        pageSize: MAX_READ,
      }),
    );
    const listed = executions.map(({ execution }) => execution?.workflowId ?? '');
    // The listing lags, so also look up the last notice under every workflow id that it could have.
    const last = NOTICE_EVENTS.map((event) => `${prefix}${rollout.notified?.count ?? 0}-${event}`);
    const ids = [...new Set([...last, ...listed])];
    const deliveries = await Promise.all(ids.map((each) => this.deliveryOf(each, each.slice(prefix.length))));
    const hasLastBegun = deliveries.slice(0, last.length).some(Boolean);
    return [
      ...deliveries.flatMap((delivery) => delivery ?? []),
      ...(hasLastBegun ? [] : ['on-its-way' as const]),
    ];
  }

  /** `name` is `NUMBER-EVENT`. */
  private async deliveryOf(workflowId: string, name: string): Promise<DeliveryState | undefined> {
    const known = this.ended.get(workflowId);
    if (known) return known;
    const description = await describe(this.temporal, workflowId);
    if (!description) return undefined;
    const { status, startTime, raw } = description;
    const which = { notice: parseInt(name, 10), event: name.replace(/^\d+-/, ''), atMs: startTime.getTime() };

    if (status.name === 'RUNNING') {
      const heartbeat = raw.pendingActivities?.find((each) => each.heartbeatDetails)?.heartbeatDetails;
      const said = decode(this.temporal, heartbeat?.payloads?.[0]) as Partial<StepNote> | undefined;
      if (!said?.note && Date.now() - which.atMs < USUAL_DELIVERY_MS) return 'on-its-way';
      return { ...which, stillTrying: true, message: said?.note || 'no answer yet' };
    }
    const message = await this.whyFailed(workflowId);
    const delivery = message === undefined ? 'delivered' : { ...which, stillTrying: false, message };
    this.ended.set(workflowId, delivery);
    return delivery;
  }

  private async whyFailed(workflowId: string): Promise<string | undefined> {
    try {
      await this.temporal.call((client) => client.workflow.getHandle(workflowId).result());
      return undefined;
    } catch (error) {
      if (error instanceof WorkflowFailedError) return messageOf(error.cause ?? error);
      throw error;
    }
  }
}
