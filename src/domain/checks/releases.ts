/** Releases with a known upgrade bug. They are listed here because no rehearsal can detect them. */
import type { ReleaseFault } from '../distributions/distribution.ts';
import { DISTRIBUTIONS } from '../distributions/index.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { movesKubernetes } from '../plan/node-plan.ts';
import type { Plan } from '../plan/plan.ts';
import { isOlder } from '../version.ts';
import { blocker } from './blocker.ts';
import { plannedNodesOf } from './planned-node.ts';

const FAULTS: ReleaseFault[] = [
  {
    // kubernetes/kubernetes#134773
    since: '1.34.0',
    fixedIn: '1.34.2',
    does: 'restarts the pods of every StatefulSet',
    isClusterWide: true,
    strikes: ({ nodePlan: { controlPlaneFrom } }, { pods }) =>
      controlPlaneFrom !== undefined &&
      isOlder(controlPlaneFrom, '1.34.0') &&
      pods.some(({ controller }) => controller?.kind === 'StatefulSet'),
  },
  ...DISTRIBUTIONS.flatMap(({ faults = [] }) => faults),
];

export function checkReleases(state: ClusterState, plan: Plan): Finding[] {
  const plannedNodes = plannedNodesOf(state, plan).flatMap(([, each]) =>
    movesKubernetes(each.nodePlan) ? each : [],
  );
  return FAULTS.flatMap((fault) => {
    const { since, fixedIn, does, isClusterWide } = fault;
    const struck = plannedNodes.filter((planned) => {
      const { kubeletTo } = planned.nodePlan;
      return !isOlder(kubeletTo, since) && isOlder(kubeletTo, fixedIn) && fault.strikes(planned, state);
    });
    return struck.slice(0, isClusterWide ? 1 : undefined).map(({ name, nodePlan: { kubeletTo } }) => ({
      ...blocker(
        'release-faulty',
        `Kubernetes ${kubeletTo} ${does}`,
        `choose ${fixedIn} or later with ${kubeletTo === plan.to ? '--to' : '--via'}`,
        isClusterWide ? undefined : name,
      ),
      subject: kubeletTo,
    }));
  });
}
