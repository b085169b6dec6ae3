/** Plans the move from cgroup v1 to v2. The way back is the same steps, with the boot settings from before. */
import { checkCgroupV2 } from '../../checks/cgroup-v2.ts';
import type { InspectedNode } from '../../facts/cluster-state.ts';
import type { PlanReport } from '../../plan/report.ts';
import type { DraftVisit } from '../../plan/rows.ts';
import type { Step } from '../../plan/steps.ts';
import { orderOf } from '../../rollout/order.ts';
import {
  PACKAGE_LOCK,
  planVisit,
  reportOnPhases,
  type MaintenanceState,
  type NodeChange,
} from '../maintenance/plan-shape.ts';
import { nodesToVisit } from '../upgrade/nodes-to-visit.ts';

function changeOf({ host }: InspectedNode): NodeChange {
  const tool = host?.pending?.bootLoader?.tool;
  // Such a node blocks the plan.
  if (!tool) return { change: [] };
  // A kernel's package rewrites the boot entries too.
  const change: Step[] = [PACKAGE_LOCK, { kind: 'set-cgroups', tool }, { kind: 'reboot' }];
  return { prepare: [PACKAGE_LOCK], change, undo: [{ kind: 'drain-unless-api-down' }, ...change] };
}

export function migrationReportOn(state: MaintenanceState): PlanReport {
  const order = orderOf(nodesToVisit(state), state);
  const visit = (node: InspectedNode): DraftVisit => planVisit(node, state, order, changeOf(node));
  return reportOnPhases(
    state,
    [
      { name: 'control-plane', serial: true, visits: order.controlPlanes.map(visit) },
      ...order.workerPhases(visit),
    ],
    checkCgroupV2(state),
  );
}
