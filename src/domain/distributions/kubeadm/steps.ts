import type { KubeadmSettings } from '../../facts/cluster.ts';
import { describeControlPlane, type StepTypes } from '../../plan/step-type.ts';

export interface KubeadmStep {
  kind: 'kubeadm';
  command: 'apply' | 'node';
  /** Kubespray's addons are its own. kube-proxy may not be newer than any API server, so belay moves it with the last. */
  kubespray?: { movesKubeProxy: boolean };
  /** The hand edits that kubeadm is made to carry over, by name: their values may be secrets. */
  keeps?: string[];
}

/** What kubeadm is to upgrade, besides what it always does. */
export type KubeadmScope = KubeadmSettings['addons'] & {
  /** The new kubeadm would restart the node's etcd member with nothing changed, so it only renews its certificates. */
  keepsEtcd?: boolean;
};

export const KUBEADM_STEP_TYPES: StepTypes<KubeadmStep> = {
  kubeadm: {
    describe: (_, node) => [describeControlPlane(node) ?? (node.leavesKubelet && 'kubeadm')],
    effects: ({ keeps }) => ({ keptEdits: keeps?.join(', ') }),
  },
};
