/** Which notices a fleet rollout sends to its webhooks. docs/reference/json.md describes the bodies. */
import type { NoticeEvent } from '../integrations/integrations.ts';
import { wordsOf, type Start } from '../rollout/orders.ts';
import type { UpgradeState } from '../rollout/status.ts';
import type { FleetReceipt } from './commands.ts';
import type { Fleet } from './fleet.ts';
import type { FleetStatus, Hold } from './status.ts';
import type { Carried } from './workflow.ts';

const ORDERS_SENT = 10;

/** Users' programs read this: fields may be added, but never renamed or removed. */
export interface FleetNotice extends Start, Pick<Fleet, 'purpose'> {
  format: 1;
  number: number;
  event: NoticeEvent;
  at: string;
  fleetId: string;
  fleet: string;
  state: UpgradeState;
  done: number;
  total: number;
  summary: string;
  details: string[];
  orders: FleetReceipt[];
}

export function commandsFor({ next, upgradeId }: Hold, id?: string): string[] {
  return [
    ...(upgradeId === undefined ? [] : [`belay status ${upgradeId}`]),
    ...next.map((command) => `belay fleet ${wordsOf(command)}${id ? ` --id ${id}` : ''}`),
  ];
}

/** Returns the notices that have not been sent yet, and records them as sent. */
export function takeFleetNotices(
  id: string,
  { name, purpose, startedBy, startReason }: Fleet,
  { state, reason, done, total, holds }: FleetStatus,
  { notified, progress, journal }: Carried,
  nowMs: number,
): { notice: FleetNotice; hold?: Hold }[] {
  const title = `The ${purpose} of the fleet ${name}`;
  const ending = state === 'done' ? 'is done' : `has ended as ${state}`;
  const topics: (Pick<FleetNotice, 'event' | 'summary' | 'details'> & { hold?: Hold })[] = [
    { event: 'started', summary: `${title} has started.`, details: [`belay fleet watch --id ${id}`] },
    ...holds.map((hold) => ({
      hold,
      event: hold.event,
      summary: `${title} needs a person: ${hold.words}.`,
      details: [...hold.details, ...commandsFor(hold, id)],
    })),
    ...(progress.ended
      ? [{ event: 'ended' as const, summary: `${title} ${ending}.`, details: [reason] }]
      : []),
  ];
  const news = topics.filter(({ summary }) => !notified.topics.includes(summary));
  notified.topics = topics.map(({ summary }) => summary);
  const orders = journal.orders.filter(({ refusal }) => refusal === undefined).slice(-ORDERS_SENT);
  return news.map(({ hold, ...topic }) => ({
    hold,
    notice: {
      format: 1,
      number: ++notified.count,
      at: new Date(nowMs).toISOString(),
      fleetId: id,
      fleet: name,
      purpose,
      state,
      done,
      total,
      ...topic,
      startedBy,
      startReason,
      orders,
    },
  }));
}
