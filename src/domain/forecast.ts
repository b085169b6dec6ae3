import { podName } from './drain.ts';
import { groupedBy } from './groups.ts';
import { usualDurationMs, visitsOf, type Plan } from './plan.ts';
import type { Spec } from './spec.ts';
import { podsToMove, type Survey } from './survey.ts';
import { sameMinor, versionIn } from './version.ts';
import { count } from './words.ts';
import type { Forecast } from './plan/report.ts';

export function forecastOf(plan: Plan, survey: Survey): Forecast {
  const moving = podsToMove(survey);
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
    durationMs: durationOf(plan, survey.spec),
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
    const turns = Math.ceil(visits.length / (visits[0].serial ? 1 : maxUnavailable));
    return sum + Math.round((totalMs / visits.length) * turns);
  }, 0);
}
