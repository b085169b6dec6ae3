// As in render/documents.ts, fields may be added, but never renamed or removed.
import { failureFields, headerFields, sideFields, timestamp } from '../render/documents.ts';
import { lengthOf, type Account, type NodeAccount, type Period } from './account.ts';

export function reportDocument({ view, toMs, nodes, failedVisits, orders }: Account): object {
  const { id, status, header, open, tookOverFrom } = view;
  return {
    id,
    state: status.state,
    reason: status.reason,
    ...headerFields(header),
    tookOverFrom,
    asOf: timestamp(toMs),
    endedAt: open ? undefined : timestamp(toMs),
    done: status.done,
    total: status.total,
    nodes: nodes.map(nodeFields),
    failures: failedVisits.map(({ node, atMs, failure, recoveryFailure, done }) => ({
      node,
      at: timestamp(atMs),
      failure: failureFields(failure),
      rollbackFailure: failureFields(recoveryFailure),
      outcome: done,
    })),
    orders: orders.map(({ atMs, by, verb, node, all, maxUnavailable, workloads, reason, refusal }) => ({
      at: timestamp(atMs),
      by,
      verb,
      node,
      all,
      maxUnavailable,
      workloads,
      reason,
      refusal,
    })),
    remains: status.remains,
    untested: status.untested,
    comparison: status.comparison,
    addons: status.addons,
    ...sideFields(view),
  };
}

function nodeFields({
  name,
  role,
  state,
  before,
  after,
  cordons,
  evicted,
  deleted,
  visits,
}: NodeAccount): object {
  return {
    name,
    role,
    state,
    before: { kubeletVersion: before.kubeletVersion, runtime: before.runtime },
    after: { kubeletVersion: after.kubeletVersion, runtime: after.runtime },
    cordonedSeconds: secondsOf(cordons),
    evictions: evicted,
    deletedPods: deleted,
    visits: visits.map(({ workflowId, goal, startedAtMs, endedAtMs, journal, steps }) => ({
      workflowId,
      goal,
      startedAt: timestamp(startedAtMs),
      endedAt: timestamp(endedAtMs),
      result: journal?.outcome?.result,
      steps: steps.map((step) => ({
        name: step.step,
        goingBack: step.goingBack,
        remedy: step.remedy,
        startedAt: timestamp(step.fromMs),
        seconds: secondsOf([step]),
      })),
    })),
  };
}

function secondsOf(periods: Period[]): number {
  return Math.round(lengthOf(periods) / 100) / 10;
}
