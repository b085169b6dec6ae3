/** Releases with a known fault in an upgrade. No program can be asked about these. */
import { rewritesKubeletConfig } from '../distributions/kubeadm/hand-edits.ts';
import { KUBEADM_FLAGS_FILE } from '../distributions/kubeadm/kubelet-flags.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { movesKubernetes, type Plan } from '../plan/plan.ts';
import { isOlder } from '../version.ts';
import { blocker } from './blocker.ts';
import { plannedNodesOf, type PlannedNode } from './planned-node.ts';

interface Fault {
  since: string;
  fixedIn: string;
  does: string;
  /** It shows in the whole cluster, whichever node meets it first. */
  isClusterWide?: boolean;
  strikes(planned: PlannedNode, state: ClusterState): boolean;
}

const FAULTS: Fault[] = [
  {
    // kubernetes/kubernetes#134773
    since: '1.34.0',
    fixedIn: '1.34.2',
    does: 'restarts the pods of every StatefulSet',
    isClusterWide: true,
    strikes: ({ profile: { controlPlaneFrom } }, { pods }) =>
      controlPlaneFrom !== undefined &&
      isOlder(controlPlaneFrom, '1.34.0') &&
      pods.some(({ controller }) => controller?.kind === 'StatefulSet'),
  },
  {
    // kubernetes/kubeadm#3244
    since: '1.34.1',
    fixedIn: '1.34.2',
    does: 'has a kubeadm that fails on a worker whose Node is not named as its host is',
    strikes: ({ name, profile, conditions }) =>
      profile.role === 'worker' &&
      profile.kubeadm !== undefined &&
      conditions.hostname.toLowerCase() !== name,
  },
  {
    // kubernetes/kubeadm#3279. By then, kubeadm has moved the runtime's endpoint out of that file.
    since: '1.35.0',
    fixedIn: '1.35.1',
    does: `has a kubeadm that fails where no flag is left in ${KUBEADM_FLAGS_FILE}`,
    strikes: (planned) =>
      rewritesKubeletConfig(planned) &&
      planned.conditions.kubelet?.flags.every(
        ({ name, source }) => source !== KUBEADM_FLAGS_FILE || name === 'container-runtime-endpoint',
      ) === true,
  },
];

export function checkReleases(state: ClusterState, plan: Plan): Finding[] {
  const plannedNodes = plannedNodesOf(state, plan).flatMap(([, each]) =>
    movesKubernetes(each.profile) ? each : [],
  );
  return FAULTS.flatMap((fault) => {
    const { since, fixedIn, does, isClusterWide } = fault;
    const struck = plannedNodes.filter((planned) => {
      const { kubeletTo } = planned.profile;
      return !isOlder(kubeletTo, since) && isOlder(kubeletTo, fixedIn) && fault.strikes(planned, state);
    });
    return struck.slice(0, isClusterWide ? 1 : undefined).map(({ name, profile: { kubeletTo } }) => ({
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
