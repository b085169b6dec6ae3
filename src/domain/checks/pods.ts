import type { Pod } from '../cluster.ts';
import { drainVerdict, podName, unmanagedObjection } from '../drain.ts';
import type { Finding } from '../plan.ts';
import { nodesToVisit, type Survey } from '../survey.ts';
import { count, listSome } from '../words.ts';

/** What the drains will cost, so that confirming the plan confirms that too. */
export function checkPods(survey: Survey): Finding[] {
  const drained = new Set(nodesToVisit(survey).map(({ name }) => name));
  const leaving = survey.pods.filter(
    (pod) => drained.has(pod.node) && !pod.finished && drainVerdict(pod) !== 'stays',
  );
  return [
    ...unmanaged(
      leaving.filter((pod) => drainVerdict(pod) === 'unmanaged'),
      survey.spec.drain.deleteUnmanagedPods,
    ),
    ...losingData(leaving.filter((pod) => pod.usesEmptyDir)),
  ];
}

function unmanaged(pods: Pod[], allowed: boolean): Finding[] {
  if (pods.length === 0) return [];
  const { message, remedy } = unmanagedObjection(pods);
  return allowed
    ? [{ id: 'pods-unmanaged', severity: 'warning', message, remedy: 'they are deleted, as belay.yaml asks' }]
    : [{ id: 'pods-unmanaged', severity: 'blocker', message, remedy }];
}

function losingData(pods: Pod[]): Finding[] {
  if (pods.length === 0) return [];
  return [
    {
      id: 'emptydir-data-lost',
      severity: 'warning',
      message: `the drains delete the emptyDir data of ${count(pods.length, 'pod')}: ${listSome(pods.map(podName))}`,
      remedy: 'copy out whatever must last before you confirm',
    },
  ];
}
