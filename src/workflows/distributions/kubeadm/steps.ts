import type { KubeadmStep } from '../../../domain/distributions/kubeadm/steps.ts';
import type { StepRunners } from '../../visit/node-visit.ts';

export const KUBEADM_STEP_RUNNERS: StepRunners<KubeadmStep> = {
  async kubeadm(node) {
    // This is the last point at which an abort can leave the control plane on its old version.
    node.stopIfUnwanted();
    node.touch();
    await node.begin('kubeadm', 'Run kubeadm upgrade').runKubeadm(node.assignment, node.staged);
    if (node.nodePlan.role === 'control-plane') node.hasNewControlPlane = true;
  },
};
