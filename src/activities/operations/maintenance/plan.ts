import pLimit from 'p-limit';
import type { Drivers } from '../../../domain/drivers/index.ts';
import { expected } from '../../../domain/errors.ts';
import type { InspectedNode } from '../../../domain/facts/cluster-state.ts';
import type { Maintenance } from '../../../domain/operations/maintenance/maintenance.ts';
import { maintenanceReportOn } from '../../../domain/operations/maintenance/planner.ts';
import { migrationReportOn } from '../../../domain/operations/migration/planner.ts';
import type { PlanReport } from '../../../domain/plan/report.ts';
import type { Spec } from '../../../domain/spec.ts';
import { HOSTS_AT_ONCE, inspectCluster, type InspectOptions } from '../../facts/cluster-state.ts';
import { withPreflight } from '../../facts/preflight-queries.ts';
import { planRenewal, planRotation } from '../certificates/plan.ts';

/** Looks at the cluster and its nodes, and plans the maintenance that the settings name. */
export async function planMaintenance(
  drivers: Drivers,
  spec: Spec,
  options: InspectOptions,
): Promise<PlanReport> {
  const { maintenance } = spec;
  if (!maintenance) throw new Error('the settings name no maintenance');
  if (maintenance.kind === 'renewal') return planRenewal(drivers, { ...spec, maintenance }, options);
  if (maintenance.kind === 'rotation') return planRotation(drivers, { ...spec, maintenance }, options);
  const seen = await inspectCluster(drivers, spec, options, maintenance.kind);
  if (maintenance.kind === 'patch') options.onProgress("reading the nodes' repositories");
  const nodes = await pLimit(HOSTS_AT_ONCE).map(seen.nodes, (node) =>
    withPending(drivers, node, maintenance),
  );
  const state = await withPreflight(drivers, { ...seen, nodes });
  const reportOn = maintenance.kind === 'migration' ? migrationReportOn : maintenanceReportOn;
  return reportOn({ ...state, spec: { ...spec, maintenance } });
}

/** A node that cannot be asked gets an error, so that it never counts as having nothing to do. */
async function withPending(
  drivers: Drivers,
  node: InspectedNode,
  maintenance: Maintenance,
): Promise<InspectedNode> {
  if (!node.host || node.isLeftOut) return node;
  const { machine, preflight } = drivers.host(node);
  try {
    const rebootReasons = await machine.rebootReasons();
    const available =
      maintenance.kind === 'patch' && !node.host.facts.isImmutable
        ? await preflight.inScratch(({ updates }) => updates.available(maintenance.securityOnly === true))
        : undefined;
    const bootLoader =
      maintenance.kind === 'migration' && !node.host.facts.isImmutable
        ? await machine.bootLoader()
        : undefined;
    return { ...node, host: { ...node.host, pending: { rebootReasons, available, bootLoader } } };
  } catch (error) {
    return { ...node, error: expected(error) };
  }
}
