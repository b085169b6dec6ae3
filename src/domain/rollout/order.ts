/** The order in which a plan visits nodes, whatever it does to them. */
import { orNone } from '../checks/not-run.ts';
import { isMovedByDrain } from '../drain/drain.ts';
import { memberHostsOf } from '../etcd/hosts.ts';
import type { ClusterState, InspectedNode } from '../facts/cluster-state.ts';
import type { Scheduling } from '../plan/node-plan.ts';
import { byName, type DraftPhase, type DraftVisit } from '../plan/rows.ts';
import { chainsAmong } from './budgets.ts';
import { isCordonedByBelay } from './max-unavailable.ts';
import { canariesAmong, expectedDrains, inRolloutOrder, kindOf, limitsAmong, poolsOf } from './pools.ts';

export interface Order {
  /** etcd's leader comes last. */
  controlPlanes: InspectedNode[];
  /** The id of the etcd member that restarts last, to which the others hand over. */
  nextLeader: string | undefined;
  hasMember(node: InspectedNode): boolean;
  schedulingOf(node: InspectedNode): Scheduling;
  /** Worker nodes with an etcd member, one at a time, and then each pool. Some may be empty. */
  workerPhases(visit: (node: InspectedNode) => DraftVisit): DraftPhase[];
}

export function orderOf(toVisit: InspectedNode[], state: ClusterState): Order {
  const { spec } = state;
  const members = new Map(memberHostsOf(state).map(({ name, member }) => [name, member]));
  const hasMember = ({ name }: InspectedNode): boolean => members.has(name);
  const leads = ({ name }: InspectedNode): number => Number(members.get(name)?.isLeader ?? false);
  // Nodes that an earlier upgrade left cordoned go first, as they use up maxUnavailable until they are done.
  const nodes = toVisit.toSorted(
    (a, b) =>
      Number(isCordonedByBelay(b)) - Number(isCordonedByBelay(a)) || leads(a) - leads(b) || byName(a, b),
  );
  const controlPlanes = nodes.filter(({ role }) => role === 'control-plane');
  const workers = nodes.filter(({ role }) => role === 'worker');

  const pools = poolsOf(
    workers.filter((node) => !hasMember(node)),
    spec,
  );
  const drainOf = expectedDrains(state.pods.filter(isMovedByDrain), spec);
  const canaries = canariesAmong(pools, drainOf);
  const limitsOf = limitsAmong(state.nodes, spec);
  const chains = chainsAmong(
    workers.map(({ name }) => name),
    state.pods,
    orNone(state.preflight?.budgets),
    spec.maxUnavailable,
  );

  return {
    controlPlanes,
    nextLeader: members.get(controlPlanes.at(-1)?.name ?? '')?.id,
    hasMember,
    schedulingOf(node) {
      const limits = limitsOf(node);
      return {
        kind: node.role === 'worker' && !hasMember(node) ? kindOf(node) : undefined,
        isCanary: canaries.has(node) || undefined,
        limits: limits.length > 0 ? limits : undefined,
      };
    },
    workerPhases: (visit) => [
      { name: 'etcd-workers', serial: true, visits: workers.filter(hasMember).map(visit) },
      ...pools.map((pool, index) => ({
        name: pools.length > 1 ? `workers-${index + 1}` : 'workers',
        serial: false,
        visits: inRolloutOrder(pool, canaries, drainOf, (node) => [
          limitsOf(node),
          chains.get(node.name),
        ]).map(visit),
      })),
    ],
  };
}
