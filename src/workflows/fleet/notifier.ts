import { CancellationScope, rootCause, TemporalFailure, workflowInfo } from '@temporalio/workflow';
import type { Fleet } from '../../domain/fleet/fleet.ts';
import { takeFleetNotices, type FleetNotice } from '../../domain/fleet/notices.ts';
import type { FleetStatus } from '../../domain/fleet/status.ts';
import { MAX_JOURNAL_ENTRIES, type Carried } from '../../domain/fleet/workflow.ts';
import type { Webhook } from '../../domain/integrations/integrations.ts';
import { fleetActivities } from './activities.ts';

/** About a minute in all, as for a cluster's notices. */
const RETRY = { initialInterval: '2s', maximumAttempts: 6 } as const;

/** Tells the fleet's webhooks and its journal of each new hold. */
export class FleetNotifier {
  private sending = 0;

  constructor(
    private readonly fleet: Fleet,
    private readonly carried: Carried,
    private readonly onSent: () => void,
  ) {}

  get isIdle(): boolean {
    return this.sending === 0;
  }

  notify(status: FleetStatus): void {
    const { fleet, carried } = this;
    for (const { notice, hold } of takeFleetNotices(
      workflowInfo().workflowId,
      fleet,
      status,
      carried,
      Date.now(),
    )) {
      if (hold) this.record(hold.words, hold.details);
      fleet.notify?.forEach((webhook, place) => {
        if (webhook.events?.includes(notice.event) !== false) void this.send(webhook, place + 1, notice);
      });
    }
  }

  private async send(webhook: Webhook, number: number, notice: FleetNotice): Promise<void> {
    this.sending += 1;
    try {
      await CancellationScope.nonCancellable(() =>
        fleetActivities(`Tell webhook ${number}`, { retry: RETRY }).notifyOfFleet(webhook, notice),
      );
    } catch (error) {
      if (!(error instanceof TemporalFailure)) throw error;
      this.record(`webhook ${number} did not get the notice ${notice.event}`, [rootCause(error) ?? '']);
    }
    this.sending -= 1;
    this.onSent();
  }

  private record(words: string, details: string[]): void {
    const { journal } = this.carried;
    journal.holds = [...journal.holds, { atMs: Date.now(), words, details: details.slice(0, 3) }].slice(
      -MAX_JOURNAL_ENTRIES,
    );
  }
}
