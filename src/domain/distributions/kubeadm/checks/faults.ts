import { runsKubeadm } from '../../../plan/node-plan.ts';
import type { ReleaseFault } from '../../distribution.ts';
import { rewritesKubeletConfig } from '../hand-edits.ts';
import { KUBEADM_FLAGS_FILE } from '../kubelet-flags.ts';

export const KUBEADM_FAULTS: ReleaseFault[] = [
  {
    // kubernetes/kubeadm#3244
    since: '1.34.1',
    fixedIn: '1.34.2',
    does: 'has a kubeadm that fails on a worker whose Node name differs from its hostname',
    strikes: ({ name, nodePlan, conditions }) =>
      nodePlan.role === 'worker' && runsKubeadm(nodePlan) && conditions.hostname.toLowerCase() !== name,
  },
  {
    // kubernetes/kubeadm#3279. kubeadm moves --container-runtime-endpoint out of the file before it fails.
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
