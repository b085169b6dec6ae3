/** Plans a patch, a reboot or a run. They differ only in what they do to the drained node. */
import type { InspectedNode } from '../../facts/cluster-state.ts';
import type { PlanReport } from '../../plan/report.ts';
import type { DraftVisit } from '../../plan/rows.ts';
import { stepList, type Step } from '../../plan/steps.ts';
import { orderOf } from '../../rollout/order.ts';
import type { Spec } from '../../spec.ts';
import { nodesToVisit } from '../upgrade/nodes-to-visit.ts';
import { rebootReasonsOf } from './due.ts';
import {
  PACKAGE_LOCK,
  planVisit,
  reportOnPhases,
  type MaintenanceState,
  type NodeChange,
} from './plan-shape.ts';

function changeOf(node: InspectedNode, { maintenance, reboot }: Spec): NodeChange {
  const { manager, updates = [] } = node.host?.pending?.available ?? {};
  const reasons = rebootReasonsOf(node);
  const surelyReboots = reboot === 'always' || (reboot === 'if-needed' && reasons.length > 0);
  const own: Step | false | undefined =
    maintenance?.kind === 'run'
      ? { kind: 'run-command', command: maintenance.command }
      : manager && updates.length > 0 && { kind: 'install-updates', manager, updates };
  const change = stepList(
    own && PACKAGE_LOCK,
    own,
    reboot !== 'never' && PACKAGE_LOCK,
    surelyReboots ? { kind: 'reboot', reasons } : reboot === 'if-needed' && { kind: 'reboot-if-needed' },
  );
  return { prepare: [PACKAGE_LOCK], change };
}

export function maintenanceReportOn(state: MaintenanceState): PlanReport {
  const order = orderOf(nodesToVisit(state), state);
  const visit = (node: InspectedNode): DraftVisit =>
    planVisit(node, state, order, changeOf(node, state.spec));
  return reportOnPhases(state, [
    { name: 'control-plane', serial: true, visits: order.controlPlanes.map(visit) },
    ...order.workerPhases(visit),
  ]);
}
