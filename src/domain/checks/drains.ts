import { podName } from '../drain/drain.ts';
import { NO_ROOM, strandedAmong, type Stranded } from '../drain/stranded-pods.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { count, listSome } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import { podsToMove } from '../operations/upgrade/nodes-to-visit.ts';
import { checkAutoscaler } from './autoscaler.ts';
import { checkBudgets } from './budgets.ts';
import { ifNotRun, orNone, unlessNotRun } from './not-run.ts';
import { checkLabelledMounts } from './selinux-mounts.ts';
import { checkWebhooks } from './webhooks.ts';

/** What would hold a drain up, or leave its pods with nowhere to run. */
export function checkDrains(state: ClusterState): Finding[] {
  const {
    pods,
    preflight: { budgets, schedulableNodes, pinnedClaims, webhooks, autoscalers, labelledMounts } = {},
  } = state;
  const leaving = podsToMove(state).filter(({ terminating }) => !terminating);
  // Without the list of nodes, every pod would seem stranded.
  const stranded = Array.isArray(schedulableNodes)
    ? strandedAmong(leaving, pods, schedulableNodes, orNone(pinnedClaims))
    : [];
  const forGood = new Set(stranded.filter(({ reason }) => reason !== NO_ROOM).map(({ pod }) => pod));
  return [
    ...unlessNotRun(budgets, 'disruption budgets', (listed) =>
      checkBudgets(listed, pods, new Set(leaving), forGood).map((finding) => underPolicy(finding, state)),
    ),
    ...unlessNotRun(schedulableNodes, 'whether evicted pods fit elsewhere', () => withNowhereToGo(stranded)),
    ...ifNotRun(pinnedClaims, 'volumes that are tied to a node'),
    ...unlessNotRun(webhooks, 'admission webhooks', (listed) =>
      checkWebhooks(listed, pods, new Set(leaving), forGood),
    ),
    ...unlessNotRun(autoscalers, 'cluster-autoscaler', (namespaces) =>
      checkAutoscaler(namespaces, state.spec.to),
    ),
    ...unlessNotRun(labelledMounts, 'volumes that pods share under SELinux', (mounts) =>
      checkLabelledMounts(mounts, pods),
    ),
  ];
}

function underPolicy(finding: Finding, { spec }: ClusterState): Finding {
  if (spec.drain.whenBlocked !== 'delete' || finding.severity === 'info' || finding.id === 'check-not-run')
    return finding;
  const remedy = `its pods are deleted in spite of the budget, as belay.yaml asks; or ${finding.remedy}`;
  return { ...finding, severity: 'warning', remedy };
}

function withNowhereToGo(stranded: Stranded[]): Finding[] {
  return [...groupedBy(stranded, ({ pod, reason }) => `${pod.node} ${reason}`).values()].map((same) => ({
    id: 'pods-fit-nowhere',
    severity: 'warning',
    node: same[0].pod.node,
    message: `while it is drained, ${count(same.length, 'pod')} will not run: ${same[0].reason}`,
    seen: [listSome(same.map(({ pod }) => podName(pod)))],
    remedy: 'give them another node, or choose a time when they can be down',
  }));
}
