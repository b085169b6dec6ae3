import {
  ApplicationFailure,
  CancellationScope,
  condition,
  ParentClosePolicy,
  startChild,
} from '@temporalio/workflow';
import { takeNotices, type Notice } from '../../domain/integrations/notices.ts';
import type { Plan, Visit } from '../../domain/plan/plan.ts';
import type { Start } from '../../domain/rollout/orders.ts';
import type { Rollout } from '../../domain/rollout/rollout.ts';
import { WORKFLOW_TYPES } from '../../domain/rollout/workflow.ts';
import type { UpgradeTask } from '../../domain/visit/visit.ts';
import { activitiesFor, ignoreFailure, errorRecordOf } from '../activities.ts';

/** Sends one notice. It is a separate workflow, so the upgrade can end without waiting for a slow webhook. */
export async function notification(task: UpgradeTask, notice: Notice): Promise<void> {
  const deliveries = (task.spec.notify ?? []).map(async (webhook, place) => {
    if (webhook.events?.includes(notice.event) === false) return [];
    const name = `webhook ${place + 1}`;
    return activitiesFor(task.spec, 'cleanup', `Tell ${name}`)
      .notify(task, webhook, notice)
      .then(
        () => [],
        (error: unknown) => [`${name}: ${errorRecordOf(error).message}`],
      );
  });
  const failures = (await Promise.all(deliveries)).flat();
  if (failures.length > 0) throw ApplicationFailure.nonRetryable(failures.join('; '), 'blocked');
}

/** Starts a notification workflow for each notice that has not been sent yet. */
export class Notifier {
  private starting = 0;

  constructor(
    private readonly task: UpgradeTask,
    private readonly plan: Plan,
    private readonly start: Start,
  ) {}

  notify(visits: Visit[], rollout: Rollout): void {
    const { task, plan } = this;
    if (!task.spec.notify) return;
    for (const notice of takeNotices(task.upgradeId, plan, visits, rollout, Date.now(), this.start)) {
      this.starting += 1;
      void CancellationScope.nonCancellable(() =>
        startChild(WORKFLOW_TYPES.notification, {
          workflowId: `${task.upgradeId}/notice/${notice.number}-${notice.event}`,
          args: [task, notice],
          parentClosePolicy: ParentClosePolicy.ABANDON,
          // If no Temporal worker runs for a day, the notice is too old to send.
          workflowExecutionTimeout: '1 day',
        }),
      )
        .catch(ignoreFailure)
        .finally(() => (this.starting -= 1));
    }
  }

  async finish(): Promise<void> {
    await condition(() => this.starting === 0);
  }
}
