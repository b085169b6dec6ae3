/** Worker nodes that join during an upgrade, such as from an autoscaler that still has the old image. */
import type { ClusterNode } from '../../facts/cluster.ts';
import type { Finding } from '../../findings/finding.ts';
import { hasVisits, visitPhasesOf, type Phase, type Plan, type VisitPhase } from '../../plan/plan.ts';
import type { PlanReport } from '../../plan/report.ts';

/** Bounded, since an autoscaler can keep adding old nodes forever. */
export const MAX_NEW_NODE_ROUNDS = 3;

/** The result of one search for new nodes. */
export interface NewNodes extends Pick<Plan, 'nodePlans' | 'schedulings'> {
  phases: VisitPhase[];
  newestNodeAtMs: number;
  /** The new nodes that belay leaves on their version. */
  left: { name: string; reason: string }[];
}

export function newestOf(nodes: ClusterNode[]): number {
  return nodes.reduce((newest, { createdAtMs = 0 }) => Math.max(newest, createdAtMs), 0);
}

/** Takes a plan for the new nodes alone, and keeps the worker nodes that have no blocker. */
export function admit({ plan, findings }: PlanReport, names: string[]): Omit<NewNodes, 'newestNodeAtMs'> {
  // A selector that matches none of the new nodes is no typo: it matched a node when the upgrade began.
  const blockers = findings.filter(
    ({ severity, id }) => severity === 'blocker' && id !== 'choice-matches-nothing',
  );
  const blockerOf = (name: string): Finding | undefined => blockers.find(({ node = name }) => node === name);
  const left = new Map<string, string>();
  const phases = visitPhasesOf(plan).map((phase) => ({
    ...phase,
    rows: phase.rows.filter(([name, , index]) => {
      const nodePlan = plan.nodePlans[index];
      const isPlainWorker = nodePlan?.role === 'worker' && nodePlan.etcdLayout === undefined;
      const reason = isPlainWorker ? blockerOf(name)?.message : 'it is part of the control plane or of etcd';
      if (reason !== undefined && names.includes(name)) left.set(name, reason);
      return reason === undefined;
    }),
  }));
  return {
    nodePlans: plan.nodePlans,
    schedulings: plan.schedulings,
    phases: phases.filter(({ rows }) => rows.length > 0),
    left: [...left].map(([name, reason]) => ({ name, reason })),
  };
}

/** Appends the new nodes to the plan's last staging group, followed by another search for new nodes. */
export function extended(plan: Plan, newNodes: NewNodes, number: number): Plan {
  const { leg, inventoryLines } = visitPhasesOf(plan).at(-1) ?? {};
  const added = newNodes.phases.map(({ name, serial, rows }): VisitPhase => ({
    name: `${name}-joined-${number}`,
    serial,
    leg,
    inventoryLines,
    rows: rows.map(([node, address, nodePlan, scheduling]) => [
      node,
      address,
      nodePlan + plan.nodePlans.length,
      scheduling + plan.schedulings.length,
    ]),
  }));
  return {
    ...plan,
    nodePlans: [...plan.nodePlans, ...newNodes.nodePlans],
    schedulings: [...plan.schedulings, ...newNodes.schedulings],
    phases: plan.phases.flatMap((phase): Phase[] =>
      !hasVisits(phase) && phase.kind === 'add-new-nodes'
        ? [...added, { ...phase, newestNodeAtMs: newNodes.newestNodeAtMs }]
        : [phase],
    ),
  };
}
