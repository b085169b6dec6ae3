/** Who has started or steered an operation, and why, in words. */
import type { CommandReceipt, Rollout } from './rollout.ts';

export const LONGEST_REASON = 250;

export interface Start {
  /** `user@machine` */
  startedBy: string;
  startReason?: string;
}

/** `name` is a fleet's cluster or stage. */
export type Order = Omit<CommandReceipt, 'number'> & { name?: string };

export function wordsOf({ verb, name, node, all, controlPlane, maxUnavailable, workloads }: Order): string {
  return [
    verb,
    name,
    node,
    workloads?.join(','),
    all && '--all',
    controlPlane && '--control-plane',
    maxUnavailable && `max-unavailable ${maxUnavailable}`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function withReason(words: string, reason: string | undefined): string {
  return reason === undefined ? words : `${words} (${reason})`;
}

export function describeStart({ startedBy, startReason }: Start): string {
  return withReason(`started by ${startedBy}`, startReason);
}

export function describeOrder(order: Order): string {
  return withReason(`${wordsOf(order)} by ${order.by ?? 'a signal'}`, order.reason);
}

export function acceptedOrders({ orders }: Rollout): CommandReceipt[] {
  return orders.filter(({ refusal }) => refusal === undefined);
}

/** The start, and the latest order that concerns this node. */
export function describeOrigin(start: Start, rollout: Rollout, node: string): string {
  const order = acceptedOrders(rollout).findLast((each) => (each.node ?? node) === node);
  return [describeStart(start), ...(order ? [describeOrder(order)] : [])].join('; ');
}
