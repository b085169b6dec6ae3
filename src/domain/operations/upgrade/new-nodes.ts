/** Workers that join while an upgrade runs, as from an autoscaler whose image is still the old one. */
import type { ClusterNode } from '../../facts/cluster.ts';
import type { Finding } from '../../findings/finding.ts';
import { hasVisits, visitPhasesOf, type Phase, type Plan, type VisitPhase } from '../../plan/plan.ts';
import type { PlanReport } from '../../plan/report.ts';

/** An autoscaler can add old nodes for ever. */
export const MOST_NEW_NODE_ROUNDS = 3;

/** What a look for such nodes has found. */
export interface NewNodes extends Pick<Plan, 'nodePlans' | 'schedulings'> {
  phases: VisitPhase[];
  newestNodeAtMs: number;
  /** Those that stay on their version. */
  left: { name: string; reason: string }[];
}

export function newestOf(nodes: ClusterNode[]): number {
  return nodes.reduce((newest, { createdAtMs = 0 }) => Math.max(newest, createdAtMs), 0);
}

/** Of a plan for these nodes alone, keeps the workers that nothing blocks. */
export function admit({ plan, findings }: PlanReport, names: string[]): Omit<NewNodes, 'newestNodeAtMs'> {
  // A word that fitted a node when the upgrade began is no slip of the keyboard.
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

/** They go last, in the plan's last staging group, and then it looks for new nodes again. */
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
