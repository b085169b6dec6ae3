import { BelayError } from '../errors.ts';
import type { ClusterState, InspectedNode } from '../facts/cluster-state.ts';
import type { Conditions, Intended } from '../facts/host-conditions.ts';
import type { Declared, HostFacts } from '../facts/host.ts';
import type { KubeadmConfigs } from '../facts/preflight-queries.ts';
import type { Verdict } from '../facts/rehearsal.ts';
import { groupedBy } from '../group-by.ts';
import { stepOf, type NodePlan } from '../plan/node-plan.ts';
import { visitsOf, type Plan } from '../plan/plan.ts';
import type { Spec } from '../spec.ts';

/** A node beside what is to be done to it: all that its own checks need, in a plan and again at its turn. */
export interface PlannedNode {
  name: string;
  facts: HostFacts;
  conditions: Conditions;
  nodePlan: NodePlan;
  spec: Spec;
  configs?: KubeadmConfigs;
  intended?: Intended;
  declared?: Declared;
  /** Those of all its hops: a hand edit that any of them rejects is not kept. */
  verdicts: Verdict[];
  /** Its new files and images are there already. */
  isStaged?: boolean;
  /** The visit before, which leaves its kubelet and has no PlannedNode of its own, takes etcd's snapshot. */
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
  };
}

/** One for each visit that restarts a kubelet, node by node, and for one node in the order of its hops. */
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

function unlessFailed<Data>(data: Data | BelayError | undefined): Data | undefined {
  return data instanceof BelayError ? undefined : data;
}
