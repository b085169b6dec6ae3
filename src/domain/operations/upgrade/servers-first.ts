/** A kubelet must not be newer than any API server that it asks. Behind a load balancer, that is every one. */
import { DISTRIBUTIONS } from '../../distributions/index.ts';
import { componentVersions, type ClusterState, type InspectedNode } from '../../facts/cluster-state.ts';
import type { NodePlan } from '../../plan/node-plan.ts';
import { bearsOurCordon } from '../../rollout/max-unavailable.ts';
import { minorOf } from '../../version.ts';

/** Of the second visits. */
export const KUBELETS_PHASE = 'control-plane-kubelets';

/** Whether the node's new kubelet could ask the old API server of a later node. It then gets a second visit, after the last. */
export function kubeletMustWait(
  node: InspectedNode,
  nodePlan: NodePlan,
  later: InspectedNode[],
  state: ClusterState,
): boolean {
  const isOld = (version: string): boolean => minorOf(version) < minorOf(nodePlan.kubeletTo);
  if (!later.some((other) => componentVersions(other).some(isOld))) return false;
  // A half-done node may have no old kubelet to be proved on.
  return (
    !bearsOurCordon(node) && DISTRIBUTIONS.some((each) => each.asksOtherServers?.(node, nodePlan, state))
  );
}
