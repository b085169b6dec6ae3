import { podName } from '../drain.ts';
import { groupedBy } from '../groups.ts';
import { NO_ROOM, strandedAmong, type Stranded } from '../placement.ts';
import { podsToMove, type Survey } from '../survey.ts';
import { count, listSome } from '../words.ts';
import { checkAutoscaler } from './autoscaler.ts';
import { checkBudgets } from './budgets.ts';
import { checkLabelledMounts } from './selinux-mounts.ts';
import { checkWebhooks } from './webhooks.ts';
import type { Finding } from '../findings/finding.ts';
import { judging, orNone } from './not-run.ts';

/** What would hold a drain up, or leave its pods with nowhere to run. */
export function checkDrains(survey: Survey): Finding[] {
  const { pods, seen: { budgets, rooms, pinnedClaims, webhooks, autoscalers, labelledMounts } = {} } = survey;
  const leaving = podsToMove(survey).filter(({ terminating }) => !terminating);
  // Without the list of nodes, every pod would seem stranded.
  const stranded = Array.isArray(rooms) ? strandedAmong(leaving, pods, rooms, orNone(pinnedClaims)) : [];
  const forGood = new Set(stranded.filter(({ reason }) => reason !== NO_ROOM).map(({ pod }) => pod));
  return [
    ...judging(budgets, 'disruption budgets', (listed) =>
      checkBudgets(listed, pods, new Set(leaving), forGood).map((finding) => underPolicy(finding, survey)),
    ),
    ...judging(rooms, 'whether evicted pods fit elsewhere', () => withNowhereToGo(stranded)),
    ...judging(pinnedClaims, 'volumes that are tied to a node', () => []),
    ...judging(webhooks, 'admission webhooks', (listed) =>
      checkWebhooks(listed, pods, new Set(leaving), forGood),
    ),
    ...judging(autoscalers, 'cluster-autoscaler', (namespaces) =>
      checkAutoscaler(namespaces, survey.spec.to),
    ),
    ...judging(labelledMounts, 'volumes that pods share under SELinux', (mounts) =>
      checkLabelledMounts(mounts, pods),
    ),
  ];
}

function underPolicy(finding: Finding, { spec }: Survey): Finding {
  if (spec.drain.whenBlocked !== 'delete' || finding.severity === 'info' || finding.id === 'check-not-run')
    return finding;
  const remedy = `its pods are deleted in spite of it, as belay.yaml asks; or ${finding.remedy}`;
  return { ...finding, severity: 'warning', remedy };
}

function withNowhereToGo(stranded: Stranded[]): Finding[] {
  return [...groupedBy(stranded, ({ pod, reason }) => `${pod.node} ${reason}`).values()].map((same) => ({
    id: 'pods-fit-nowhere',
    severity: 'warning',
    node: same[0].pod.node,
    message: `while it is drained, ${count(same.length, 'pod')} will not run: ${same[0].reason}`,
    seen: [listSome(same.map(({ pod }) => podName(pod)))],
    remedy: 'give them another node, or choose a time when they can be spared',
  }));
}
