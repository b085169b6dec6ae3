import type { Pod } from '../cluster.ts';
import { drainVerdict, podName, terminatingObjection, unmanagedObjection } from '../drain.ts';
import type { Finding } from '../plan.ts';
import { namesToDrain, podsToMove, type Survey } from '../survey.ts';
import { count, listSome } from '../words.ts';

/** What the drains will cost, so that confirming the plan confirms that too. */
export function checkPods(survey: Survey): Finding[] {
  const leaving = podsToMove(survey);
  const drained = namesToDrain(survey);
  return [
    ...unmanaged(
      leaving.filter((pod) => drainVerdict(pod) === 'unmanaged'),
      survey.spec.drain.deleteUnmanagedPods,
    ),
    ...losingData(leaving.filter((pod) => pod.usesEmptyDir)),
    // Once its containers have stopped, such a pod counts as finished. The drain waits for it all the same.
    ...survey.pods.filter(({ node }) => drained.has(node)).flatMap(keptByFinalizer),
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

/** The Job controller removes its own within moments. */
function keptByFinalizer(pod: Pod): Finding[] {
  const finalizers = pod.finalizers.filter((name) => name !== 'batch.kubernetes.io/job-tracking');
  if (!pod.terminating || finalizers.length === 0 || drainVerdict(pod) === 'stays') return [];
  const { message, remedy = '' } = terminatingObjection([{ ...pod, finalizers }]);
  return [{ id: 'pod-stuck-terminating', severity: 'warning', node: pod.node, message, remedy }];
}
