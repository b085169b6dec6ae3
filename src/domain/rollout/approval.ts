import type { Visit } from '../plan/plan.ts';
import type { RolloutPolicy } from '../spec.ts';
import { visitsInFlight, type Rollout } from './rollout.ts';

/** A visit to an etcd member needs no approval, since it neither drains nor uncordons. */
export function needsApproval(
  { approval }: RolloutPolicy,
  before: 'drain' | 'uncordon',
  { nodePlan, scheduling }: Pick<Visit, 'nodePlan' | 'scheduling'>,
): boolean {
  const whom = approval?.[before];
  return (
    nodePlan.role !== 'etcd' && (whom === 'all' || (whom === 'canaries' && scheduling.isCanary === true))
  );
}

/** The visits that wait for approval, and the action that each waits to take. */
export function approvalsWanted(rollout: Rollout): Map<number, 'drain' | 'uncordon'> {
  const held = visitsInFlight(rollout).filter(
    ({ approval, index }) => approval === 'wanted' && !rollout.rollbacks.includes(index),
  );
  const wanted = new Map<number, 'drain' | 'uncordon'>(held.map(({ index }) => [index, 'uncordon']));
  return rollout.unapproved === undefined ? wanted : wanted.set(rollout.unapproved, 'drain');
}
