import { podName } from '../drain/drain.ts';
import { podsToMove, type ClusterState } from '../facts/cluster-state.ts';
import { count } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import type { Spec } from '../spec.ts';
import { sameMinor, versionIn } from '../version.ts';
import { usualDurationMs, visitsOf, type Plan } from './plan.ts';
import type { Forecast } from './report.ts';

export function forecastOf(plan: Plan, state: ClusterState): Forecast {
  const moving = podsToMove(state);
  const byNode = [...groupedBy(moving, ({ node }) => node)];
  const withData = moving.filter(({ usesEmptyDir }) => usesEmptyDir).length;
  const controlPlane = plan.profiles.findLast(({ controlPlaneFrom }) => controlPlaneFrom !== undefined);
  const etcd = plan.profiles.find(
    (profile) =>
      profile.etcd && versionIn(profile.etcd.from) && !sameMinor(profile.etcd.from, profile.etcd.to),
  )?.etcd;
  return {
    moves: Object.fromEntries(byNode.map(([node, pods]) => [node, pods.map(podName)])),
    irreversible: [
      etcd && `etcd's move to ${etcd.to}, short of a restore`,
      controlPlane && `the control plane's move to ${controlPlane.kubeletTo}, short of a restore`,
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
      (ms, { profile }) => ms + usualDurationMs(profile) + (profile.isCanary ? soakMs : 0),
      0,
    );
    const rounds = Math.ceil(visits.length / (visits[0].serial ? 1 : maxUnavailable));
    return sum + Math.round((totalMs / visits.length) * rounds);
  }, 0);
}
