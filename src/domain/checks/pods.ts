import type { Pod } from '../cluster.ts';
import { drainVerdict, terminatingObjection, unmanagedObjection } from '../drain.ts';
import { type EmptyDirPods, podsWithDataOn, upgradeLossFindings } from '../empty-dirs.ts';
import { namesToDrain, nodesToVisit, podsToMove, type Survey } from '../survey.ts';
import type { Finding } from '../findings/finding.ts';

/** What the drains will cost, so that confirming the plan confirms that too. */
export function checkPods(survey: Survey): Finding[] {
  const leaving = podsToMove(survey);
  const drained = namesToDrain(survey);
  return [
    ...unmanaged(
      leaving.filter((pod) => drainVerdict(pod) === 'unmanaged'),
      survey.spec.drain.deleteUnmanagedPods,
    ),
    ...losingData(survey, drained),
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

export function podsLosingData(survey: Survey): EmptyDirPods {
  const pods = podsWithDataOn(new Set(nodesToVisit(survey).map(({ name }) => name)), survey.pods);
  const drained = namesToDrain(survey);
  return {
    drained: pods.filter(({ node }) => drained.has(node)),
    undrained: pods.filter(({ node }) => !drained.has(node)),
  };
}

function losingData(survey: Survey, drained: Set<string>): Finding[] {
  const ofAnyOther: Finding = {
    id: 'emptydir-data-lost',
    severity: 'warning',
    message: 'the drains delete the emptyDir data of any workload that starts later, as belay.yaml asks',
    remedy: 'unset drain.deleteEmptyDirData to halt for such a workload',
  };
  return [
    ...upgradeLossFindings(podsLosingData(survey)),
    ...(survey.spec.drain.deleteEmptyDirData && drained.size > 0 ? [ofAnyOther] : []),
  ];
}

/** The Job controller removes its own within moments. */
function keptByFinalizer(pod: Pod): Finding[] {
  const finalizers = pod.finalizers.filter((name) => name !== 'batch.kubernetes.io/job-tracking');
  if (!pod.terminating || finalizers.length === 0 || drainVerdict(pod) === 'stays') return [];
  const { message, remedy = '' } = terminatingObjection([{ ...pod, finalizers }]);
  return [{ id: 'pod-stuck-terminating', severity: 'warning', node: pod.node, message, remedy }];
}
