import pLimit from 'p-limit';
import { isOut } from '../domain/allowance.ts';
import { BelayError, expected, isOutage } from '../domain/errors.ts';
import {
  choosePoint,
  restoreReportOn,
  type KeptHost,
  type RestoreReport,
  type RestoreSurvey,
} from '../domain/restore-planner.ts';
import { count } from '../domain/words.ts';
import type { World } from '../domain/world.ts';
import { HOSTS_AT_ONCE, type SurveyOptions } from './survey.ts';
import type { NodeRef } from '../domain/cluster.ts';

/** Finds what an upgrade kept, changing nothing. With an inventory it needs no API. */
export async function planRestore(
  world: World,
  id: string | undefined,
  options: SurveyOptions,
): Promise<RestoreReport> {
  options.onProgress('reading the cluster');
  const { nodes, ...api } = await readApi(world);
  const targets = world.listedHosts?.map(({ name }) => ({ name, address: name })) ?? nodes;

  options.onProgress(`looking at ${count(targets.length, 'host')}`);
  const survey: RestoreSurvey = {
    ...api,
    nowMs: Date.now(),
    takeOver: options.takeOver,
    hosts: [],
    silent: [],
  };
  await pLimit(HOSTS_AT_ONCE).map(targets, async ({ name, address }) => {
    try {
      survey.hosts.push(await lookAt(world, { name, address }));
    } catch (error) {
      survey.silent.push({ name, error: expected(error) });
    }
  });

  const report = restoreReportOn(survey, choosePoint(survey, id));
  const source = report.plan.profiles.find(({ restore }) => restore?.member)?.restore?.member?.source;
  return {
    ...report,
    discards: source && (await world.host(source).etcd.changesSince(report.point.revision)),
  };
}

async function readApi({
  cluster,
  listedHosts,
}: World): Promise<Pick<RestoreSurvey, 'cluster' | 'lease' | 'nodesOut' | 'pods'> & { nodes: NodeRef[] }> {
  try {
    const [identity, lease, nodes] = await Promise.all([
      cluster.identify(),
      cluster.lease.read(),
      cluster.nodes.list(),
    ]);
    const nodesOut = nodes.filter(isOut).map(({ name }) => name);
    // A sick API may fail this long list. The plan then names no emptyDir data, and a drain that finds some halts.
    const pods = await cluster.pods.list().catch((error: unknown) => {
      if (isOutage(error)) return undefined;
      throw error;
    });
    return { cluster: identity, lease, nodesOut, pods, nodes: nodes.filter(({ os }) => os === 'linux') };
  } catch (error) {
    if (!isOutage(error)) throw error;
    if (listedHosts) return { nodes: [] };
    const remedy = 'With the API down, belay needs -i to find the machines: an inventory that lists them.';
    throw new BelayError(error.kind, error.message, { ...error.details, remedy });
  }
}

async function lookAt(world: World, node: NodeRef): Promise<KeptHost> {
  const host = world.host(node);
  const [facts, origins, kubelet] = await Promise.all([
    host.facts(),
    host.origins.list(),
    host.kubelet.inspect(),
  ]);
  return {
    ...node,
    arch: facts.arch,
    origins,
    kubeletVersion: kubelet?.version,
    hasControlPlane: facts.hasControlPlane,
    isKubespray: facts.layout.controlPlane === 'kubespray',
  };
}
