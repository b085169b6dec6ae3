/** The table of distributions. The other files in this folder combine the distributions' types and steps. */
import type { PlannedNode } from '../checks/planned-node.ts';
import type { ClusterState, InspectedNode } from '../facts/cluster-state.ts';
import type { KubeletSetup } from '../facts/host-conditions.ts';
import type { Spec } from '../spec.ts';
import type { BundledEtcd, Distribution, NodeUpgrade, UpgradeMethod } from './distribution.ts';
import { KUBEADM } from './kubeadm/index.ts';
import { KUBESPRAY } from './kubespray/index.ts';
import { MACHINE_IMAGE } from './machine-image/index.ts';
import { RKE1 } from './rke1/index.ts';

/** If several entries detect a node, each extends or replaces what the earlier ones have planned. */
export const DISTRIBUTIONS: Distribution[] = [KUBEADM, KUBESPRAY, RKE1, MACHINE_IMAGE];

export function distributionsOf(node: InspectedNode, spec: Spec): Distribution[] {
  return DISTRIBUTIONS.filter((each) => each.detects(node, spec));
}

export function distributionsIn({ nodes, spec }: ClusterState): Distribution[] {
  return DISTRIBUTIONS.filter((each) => nodes.some((node) => each.detects(node, spec)));
}

/** Asks every distribution, and returns the last answer that is not undefined. */
export function askDistributions<Answer>(
  ask: (distribution: Distribution) => Answer | undefined,
): Answer | undefined {
  return DISTRIBUTIONS.map(ask).findLast((answer) => answer !== undefined);
}

export function upgradeMethodOf(upgrade: NodeUpgrade): UpgradeMethod {
  return distributionsOf(upgrade.node, upgrade.target.spec).reduce<UpgradeMethod>(
    (method, each) => each.methodFor(upgrade, method),
    { beforeDrain: [], afterDrain: [] },
  );
}

export function isDistributionRelease(spec: Spec): boolean {
  return DISTRIBUTIONS.some((each) => each.namesRelease?.(spec));
}

export function getsNewSystem(node: InspectedNode, spec: Spec): boolean {
  return DISTRIBUTIONS.some((each) => each.replacesSystem && each.detects(node, spec));
}

export function bundledEtcdOf(state: ClusterState): BundledEtcd | undefined {
  return distributionsIn(state).find(({ bundledEtcd }) => bundledEtcd)?.bundledEtcd;
}

/** The settings that the node's kubelet will start with. */
export function plannedKubeletOf(planned: PlannedNode): KubeletSetup | undefined {
  return askDistributions((each) => each.kubeletAfter?.(planned)) ?? planned.conditions.kubelet;
}
