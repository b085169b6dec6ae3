import { releaseOf } from '../../addons/owner.ts';
import { runsKubeadm } from '../../plan/node-plan.ts';
import type { Addon } from '../../proof/addons.ts';
import type { Distribution } from '../distribution.ts';
import { checkAddonEdits } from './addon-edits.ts';
import { checkStackedEtcd } from './checks/etcd-stacked.ts';
import { checkFatalEdits } from './checks/fatal-edits.ts';
import { KUBEADM_FAULTS } from './checks/faults.ts';
import { checkHandEdits } from './checks/hand-edits.ts';
import { checkKubeadm } from './checks/kubeadm.ts';
import { kubeletAfter, withKeptEdits } from './hand-edits.ts';
import { asksOthers } from './kubelet-server.ts';
import { kubeadmMethod } from './method.ts';
import { controlPlaneTrialsOf, dropsFlag, traceRejection } from './trials.ts';

const ADDONS: Addon[] = ['coredns', 'kube-proxy'];

export const KUBEADM: Distribution = {
  // The default for every node, which later distributions override. checks/layout.ts blocks unknown layouts.
  detects: () => true,
  addonOwner: (workload) =>
    workload.namespace === 'kube-system' &&
    ADDONS.some((name) => name === workload.name) &&
    !releaseOf(workload)
      ? { name: 'kubeadm', movesWithKubernetes: true }
      : undefined,

  methodFor: (upgrade) => kubeadmMethod(upgrade, ADDONS),
  asksOtherServers: (node, nodePlan, state) =>
    runsKubeadm(nodePlan) && asksOthers(node, nodePlan.kubeletTo, state),
  withKeptEdits,

  checkPlan: (state, plan) => [
    ...checkStackedEtcd(state, plan),
    ...checkKubeadm(state, plan),
    ...checkAddonEdits(state),
  ],
  checkNode: checkHandEdits,
  checkFatal: checkFatalEdits,
  faults: KUBEADM_FAULTS,

  kubeletAfter,
  dropsFlag,
  trialsOf: controlPlaneTrialsOf,
  traceRejection,
};
