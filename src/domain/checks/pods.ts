import { drainVerdict, terminatingProblem, unmanagedProblem } from '../drain/drain.ts';
import { podsWithDataOn, upgradeLossFindings, type EmptyDirPods } from '../drain/empty-dirs.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Pod } from '../facts/cluster.ts';
import type { Finding } from '../findings/finding.ts';
import { namesToDrain, nodesToVisit, podsToMove } from '../operations/upgrade/nodes-to-visit.ts';

/** Reports the pods and data that the drains will delete, so that confirming the plan also accepts that loss. */
export function checkPods(state: ClusterState): Finding[] {
  const leaving = podsToMove(state);
  const drained = namesToDrain(state);
  return [
    ...unmanaged(
      leaving.filter((pod) => drainVerdict(pod) === 'unmanaged'),
      state.spec.drain.deleteUnmanagedPods,
    ),
    ...losingData(state, drained),
    // Not only `leaving`: a pod held by a finalizer counts as finished, yet the drain still waits for it.
    ...state.pods.filter(({ node }) => drained.has(node)).flatMap(keptByFinalizer),
  ];
}

function unmanaged(pods: Pod[], allowed: boolean): Finding[] {
  if (pods.length === 0) return [];
  const { message, remedy } = unmanagedProblem(pods);
  return allowed
    ? [{ id: 'pods-unmanaged', severity: 'warning', message, remedy: 'they are deleted, as belay.yaml asks' }]
    : [{ id: 'pods-unmanaged', severity: 'blocker', message, remedy }];
}

export function podsLosingData(state: ClusterState): EmptyDirPods {
  const pods = podsWithDataOn(new Set(nodesToVisit(state).map(({ name }) => name)), state.pods);
  const drained = namesToDrain(state);
  return {
    drained: pods.filter(({ node }) => drained.has(node)),
    // Maintenance accepts no loss on a node that it plans no drain for. If one needs a drain after all, that halts.
    undrained: state.spec.maintenance ? [] : pods.filter(({ node }) => !drained.has(node)),
  };
}

function losingData(state: ClusterState, drained: Set<string>): Finding[] {
  const ofAnyOther: Finding = {
    id: 'emptydir-data-lost',
    severity: 'warning',
    message: 'the drains delete the emptyDir data of any workload that starts later, as belay.yaml asks',
    remedy: 'unset drain.deleteEmptyDirData to halt for such a workload',
  };
  return [
    ...upgradeLossFindings(podsLosingData(state)),
    ...(state.spec.drain.deleteEmptyDirData && drained.size > 0 ? [ofAnyOther] : []),
  ];
}

/** Ignores the Job controller's finalizer, which that controller removes within moments. */
function keptByFinalizer(pod: Pod): Finding[] {
  const finalizers = pod.finalizers.filter((name) => name !== 'batch.kubernetes.io/job-tracking');
  if (!pod.terminating || finalizers.length === 0 || drainVerdict(pod) === 'stays') return [];
  const { message, remedy = '' } = terminatingProblem([{ ...pod, finalizers }]);
  return [{ id: 'pod-stuck-terminating', severity: 'warning', node: pod.node, message, remedy }];
}
