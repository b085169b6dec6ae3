import pLimit from 'p-limit';
import type { Drivers } from '../../../domain/drivers/index.ts';
import { BelayError, expected, isOutage } from '../../../domain/errors.ts';
import type { NodeRef } from '../../../domain/facts/cluster.ts';
import { count } from '../../../domain/format.ts';
import {
  choosePoint,
  restoreReportOn,
  type KeptHost,
  type RestoreReport,
  type RestoreState,
} from '../../../domain/operations/restore/planner.ts';
import { restoringOf } from '../../../domain/plan/node-plan.ts';
import { isOut } from '../../../domain/rollout/max-unavailable.ts';
import { HOSTS_AT_ONCE, type InspectOptions } from '../../facts/cluster-state.ts';

/** Finds the pre-upgrade backups, and changes nothing. With an inventory it works while the API server is down. */
export async function planRestore(
  drivers: Drivers,
  id: string | undefined,
  options: InspectOptions,
): Promise<RestoreReport> {
  options.onProgress('reading the cluster');
  const { nodes, ...api } = await readApi(drivers);
  const targets = drivers.listedHosts?.map(({ name }) => ({ name, address: name })) ?? nodes;

  options.onProgress(`looking at ${count(targets.length, 'host')}`);
  const state: RestoreState = {
    ...api,
    nowMs: Date.now(),
    takeOver: options.takeOver,
    hosts: [],
    silent: [],
  };
  await pLimit(HOSTS_AT_ONCE).map(targets, async ({ name, address }) => {
    try {
      state.hosts.push(await lookAt(drivers, { name, address }));
    } catch (error) {
      state.silent.push({ name, error: expected(error) });
    }
  });

  const report = restoreReportOn(state, choosePoint(state, id));
  const source = report.plan.nodePlans.map(restoringOf).find((restoring) => restoring?.member)
    ?.member?.source;
  return {
    ...report,
    discards: source && (await drivers.host(source).etcd.changesSince(report.point.revision)),
  };
}

async function readApi({
  cluster,
  listedHosts,
}: Drivers): Promise<Pick<RestoreState, 'cluster' | 'lease' | 'nodesOut' | 'pods'> & { nodes: NodeRef[] }> {
  try {
    const [identity, lease, nodes] = await Promise.all([
      cluster.identify(),
      cluster.lease.read(),
      cluster.nodes.list(),
    ]);
    const nodesOut = nodes.filter(isOut).map(({ name }) => name);
    // An unhealthy API may fail this long list. The plan then has no emptyDir data, and a drain that finds some halts.
    const pods = await cluster.pods.list().catch((error: unknown) => {
      if (isOutage(error)) return undefined;
      throw error;
    });
    return { cluster: identity, lease, nodesOut, pods, nodes: nodes.filter(({ os }) => os === 'linux') };
  } catch (error) {
    if (!isOutage(error)) throw error;
    if (listedHosts) return { nodes: [] };
    const remedy = 'With the API down, belay cannot find the machines. Give -i an inventory that lists them.';
    throw new BelayError(error.kind, error.message, { ...error.details, remedy });
  }
}

async function lookAt(drivers: Drivers, node: NodeRef): Promise<KeptHost> {
  const host = drivers.host(node);
  const [facts, preUpgradeBackups, kubelet] = await Promise.all([
    host.facts(),
    host.preUpgradeBackups.list(),
    host.kubelet.inspect(),
  ]);
  return {
    ...node,
    arch: facts.arch,
    preUpgradeBackups,
    kubeletVersion: kubelet?.version,
    hasControlPlane: facts.hasControlPlane,
    layout: facts.layout.controlPlane,
  };
}
