import { podName } from '../drain/drain.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import { count } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import { podsToMove } from '../operations/upgrade/nodes-to-visit.ts';
import type { Spec } from '../spec.ts';
import { sameMinor, versionIn } from '../version.ts';
import { stepOf, usualDurationMs } from './node-plan.ts';
import { visitsOf, type Plan } from './plan.ts';
import type { Forecast } from './report.ts';

export function forecastOf(plan: Plan, state: ClusterState): Forecast {
  const moving = podsToMove(state);
  const byNode = [...groupedBy(moving, ({ node }) => node)];
  const withData = moving.filter(({ usesEmptyDir }) => usesEmptyDir).length;
  const controlPlane = plan.nodePlans.findLast(({ controlPlaneFrom }) => controlPlaneFrom !== undefined);
  const etcd = plan.nodePlans
    .flatMap((nodePlan) => stepOf(nodePlan, 'restart-etcd') ?? [])
    .find(({ from, to }) => versionIn(from) && !sameMinor(from, to));
  return {
    moves: Object.fromEntries(byNode.map(([node, pods]) => [node, pods.map(podName)])),
    irreversible: [
      etcd && `etcd's move to ${etcd.to} (except by a restore)`,
      controlPlane && `the control plane's move to ${controlPlane.kubeletTo} (except by a restore)`,
      moving.length > 0 && 'the evictions',
      withData > 0 && `the loss of the emptyDir data of ${count(withData, 'pod')}`,
    ].filter((each) => typeof each === 'string'),
    durationMs: durationOf(plan, state.spec),
  };
}

function durationOf(plan: Plan, { maxUnavailable, soakMs = 0 }: Spec): number {
  const stretches = [
    ...groupedBy(visitsOf(plan), ({ phase, serial }) => `${phase} ${String(serial)}`).values(),
  ];
  return stretches.reduce((sum, visits) => {
    const totalMs = visits.reduce(
      (ms, { nodePlan, scheduling }) => ms + usualDurationMs(nodePlan) + (scheduling.isCanary ? soakMs : 0),
      0,
    );
    const rounds = Math.ceil(visits.length / (visits[0].serial ? 1 : maxUnavailable));
    return sum + Math.round((totalMs / visits.length) * rounds);
  }, 0);
}
