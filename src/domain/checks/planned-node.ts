import { unlessFailed } from '../errors.ts';
import type { ClusterState, InspectedNode } from '../facts/cluster-state.ts';
import type { Conditions, Intended } from '../facts/host-conditions.ts';
import type { Declared, HostFacts } from '../facts/host.ts';
import type { KubeadmConfigs } from '../facts/preflight-queries.ts';
import type { StartVerdict, Verdict } from '../facts/rehearsal.ts';
import { groupedBy } from '../group-by.ts';
import { stepOf, type NodePlan } from '../plan/node-plan.ts';
import { visitsOf, type Plan } from '../plan/plan.ts';
import type { Spec } from '../spec.ts';

/** A node and its planned visit: all that the per-node checks need, both in the plan and just before the visit. */
export interface PlannedNode {
  name: string;
  facts: HostFacts;
  conditions: Conditions;
  nodePlan: NodePlan;
  spec: Spec;
  configs?: KubeadmConfigs;
  intended?: Intended;
  declared?: Declared;
  /** The rehearsal's verdicts for all the node's hops. belay does not keep a hand edit that any hop rejects. */
  verdicts: Verdict[];
  start?: StartVerdict;
  /** The node already has its new files and images. */
  isStaged?: boolean;
  /** The node's previous visit, which skips the kubelet and so has no PlannedNode, takes the etcd snapshot. */
  followsSnapshot?: boolean;
}

export function plannedNodeOf(
  node: InspectedNode,
  nodePlan: NodePlan,
  state: ClusterState,
): PlannedNode | undefined {
  const { name, host } = node;
  const conditions = unlessFailed(host?.conditions);
  if (!host || !conditions || nodePlan.role === 'etcd') return undefined;
  return {
    name,
    facts: host.facts,
    conditions,
    nodePlan,
    spec: state.spec,
    configs: unlessFailed(state.preflight?.kubeadmConfigs),
    intended: unlessFailed(host.intended),
    declared: host.declared,
    verdicts: state.rehearsal?.verdicts.get(name) ?? [],
    start: state.rehearsal?.starts?.find((each) => each.node === name && each.version === nodePlan.kubeletTo),
  };
}

/** One PlannedNode for each visit that restarts a kubelet, ordered by node and then by hop. */
export function plannedNodesOf(state: ClusterState, plan: Plan): [InspectedNode, PlannedNode][] {
  const visits = groupedBy(visitsOf(plan), ({ node }) => node.name);
  return state.nodes.flatMap((node) =>
    (visits.get(node.name) ?? []).flatMap(({ nodePlan }, index, own): [InspectedNode, PlannedNode][] => {
      const planned = nodePlan.leavesKubelet ? undefined : plannedNodeOf(node, nodePlan, state);
      const before = own[index - 1]?.nodePlan;
      const followsSnapshot = before?.leavesKubelet && stepOf(before, 'snapshot-etcd') !== undefined;
      return planned ? [[node, { ...planned, followsSnapshot }]] : [];
    }),
  );
}
