/** Chooses the nodes on which kubeadm is tried: on a copy of the control plane, or in a dry run. */
import { isCramped } from '../../checks/disks.ts';
import { plannedNodeOf, plannedNodesOf } from '../../checks/planned-node.ts';
import type { WorkerFiles } from '../../drivers/copy.ts';
import { BelayError } from '../../errors.ts';
import type { ClusterState, InspectedNode } from '../../facts/cluster-state.ts';
import type { KubeadmSettings } from '../../facts/cluster.ts';
import { groupedBy } from '../../group-by.ts';
import { runsKubeadm, stepOf, type NodePlan } from '../../plan/node-plan.ts';
import { visitsOf, type Plan } from '../../plan/plan.ts';
import { canRehearse } from '../../plan/rehearsal.ts';
import { minorOf } from '../../version.ts';
import { PHASES_FROM_MINOR } from './addon-edits.ts';

const MAX_WORKERS = 20;

interface WorkerForCopy extends WorkerFiles {
  node: string;
  nodePlan: NodePlan;
}

interface HopsForCopy {
  node: InspectedNode;
  nodePlans: [NodePlan, ...NodePlan[]];
  whyNot?: BelayError;
}

/** Undefined if kubeadm upgrades no control plane. Prefers the node that goes first, whose kubeadm does the most. */
export function hopsForCopy(state: ClusterState, plan: Plan): HopsForCopy | undefined {
  const visits = visitsOf(plan).filter(
    ({ nodePlan }) => nodePlan.role === 'control-plane' && stepOf(nodePlan, 'kubeadm'),
  );
  const choices = [...new Set(visits.map(({ node }) => node.name))].flatMap((name): HopsForCopy[] => {
    const node = state.nodes.find((each) => each.name === name);
    const [first, ...later] = visits
      .filter((visit) => visit.node.name === name)
      .map(({ nodePlan }) => nodePlan);
    if (!node || !first) return [];
    const reason = whyNot(node, first, state);
    const error =
      reason && new BelayError('undecided', reason, { remedy: 'none needed: the other checks have run' });
    return [{ node, nodePlans: [first, ...later], whyNot: error || undefined }];
  });
  return choices.find((choice) => !choice.whyNot) ?? choices[0];
}

function whyNot(node: InspectedNode, nodePlan: NodePlan, state: ClusterState): string | undefined {
  const planned = plannedNodeOf(node, nodePlan, state);
  if (!planned || !canRehearse(planned)) return 'the node cannot run one';
  const { etcd } = planned.facts.layout;
  if (etcd !== 'static-pod' && etcd !== 'host-service')
    return 'that needs an etcd member on a control-plane node';
  // With no phases to choose from, kubeadm would pull images onto the node.
  if (minorOf(nodePlan.kubeletTo) < PHASES_FROM_MINOR)
    return `that needs a first hop to 1.${PHASES_FROM_MINOR} or later`;
  return isCramped(planned) ? 'the node has too little free disk space' : undefined;
}

/** A dry run reads the real cluster, and kubeadm refuses one that is more than a minor older than itself. */
export function canDryRun(nodePlan: NodePlan, { version }: KubeadmSettings): boolean {
  const minor = minorOf(nodePlan.kubeletTo);
  const isNear = minor >= PHASES_FROM_MINOR && minor - minorOf(version) <= 1;
  return nodePlan.role === 'worker' && runsKubeadm(nodePlan) && isNear;
}

/** One worker node for each way in which their files differ. The values of flags do not count, as many name the node. */
export function workersForCopy(state: ClusterState, plan: Plan, version: string): WorkerForCopy[] {
  const workers = plannedNodesOf(state, plan).flatMap(([{ name, criSocket }, planned]): WorkerForCopy[] => {
    const { nodePlan, conditions } = planned;
    const isWanted = nodePlan.role === 'worker' && nodePlan.kubeletTo === version && runsKubeadm(nodePlan);
    if (!isWanted || !canRehearse(planned) || !conditions.kubeadmFiles) return [];
    return [{ node: name, nodePlan, criSocket, files: conditions.kubeadmFiles }];
  });
  const shapeOf = ({ criSocket, files }: WorkerForCopy): string =>
    JSON.stringify([criSocket, files]).replace(/(--[\w-]+)=[^\s\\]*/g, '$1');
  return [...groupedBy(workers, shapeOf).values()].map(([first]) => first).slice(0, MAX_WORKERS);
}
