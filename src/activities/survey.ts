import pLimit from 'p-limit';
import type { ClusterNode } from '../domain/cluster.ts';
import { downloadsFor } from '../domain/downloads.ts';
import { BelayError } from '../domain/errors.ts';
import { pairUp, warningOf, type SeenHost } from '../domain/pairing.ts';
import type { Plan, PlanReport } from '../domain/plan.ts';
import { reportOn } from '../domain/planner.ts';
import type { Spec } from '../domain/spec.ts';
import { isPlainlyFinished, type Survey, type SurveyedNode } from '../domain/survey.ts';
import { count } from '../domain/words.ts';
import type { ListedHost, World } from '../domain/world.ts';
import { examine } from './examine.ts';

const HOSTS_AT_ONCE = 50;
/** With one of these, the downloads are of a version that will never be installed. */
const WRONG_VERSION = ['downgrade', 'minor-skipped', 'kubelet-too-old', 'runtime-unsupported'];

export interface SurveyOptions {
  takeOver: boolean;
  onProgress: (line: string) => void;
}

/** Looks at the cluster and its nodes, changing nothing, and plans the upgrade. */
export async function planUpgrade(world: World, spec: Spec, options: SurveyOptions): Promise<PlanReport> {
  const survey = await surveyCluster(world, spec, options, (node) => !isPlainlyFinished(node, spec));
  const report = reportOn(survey);
  if (report.findings.some(({ id }) => WRONG_VERSION.includes(id))) return report;

  options.onProgress('checking the downloads');
  return reportOn({ ...survey, downloadErrors: await tryDownloads(world, report.plan, spec) });
}

export async function surveyCluster(
  world: World,
  spec: Spec,
  { takeOver, onProgress }: SurveyOptions,
  needsLogin: (node: ClusterNode) => boolean,
): Promise<Survey> {
  onProgress('reading the cluster');
  const [cluster, kubeadm, lease, listed, pods] = await Promise.all([
    world.cluster.identify(),
    world.cluster.kubeadmSettings(),
    world.cluster.lease.read(),
    world.cluster.nodes.list(),
    world.cluster.pods.list(),
  ]);

  onProgress(`looking at ${count(listed.length, 'node')}`);
  const pairing = world.listedHosts && pairUp(listed, await seeHosts(world, world.listedHosts));
  const unpaired = pairing?.findings ?? [];
  const nodes = await pLimit(HOSTS_AT_ONCE).map(listed, (node): SurveyedNode | Promise<SurveyedNode> => {
    const partner = pairing?.partners.get(node.name) ?? node.address;
    const isWanted = node.os === 'linux' && needsLogin(node);
    if (typeof partner === 'string')
      return isWanted ? surveyNode(world, { ...node, address: partner }) : node;
    if (!isWanted) unpaired.push(warningOf(node.name, partner));
    return isWanted ? { ...node, error: partner } : node;
  });
  return { spec, takeOver, cluster, kubeadm, lease, nodes, pods, unpaired, downloadErrors: [] };
}

function seeHosts(world: World, hosts: ListedHost[]): Promise<SeenHost[]> {
  return pLimit(HOSTS_AT_ONCE).map(hosts, async (host): Promise<SeenHost> => {
    try {
      return { ...host, ids: await world.host({ name: host.name, address: host.name }).facts() };
    } catch (error) {
      return { ...host, error: expected(error) };
    }
  });
}

async function surveyNode(world: World, node: ClusterNode): Promise<SurveyedNode> {
  const host = world.host(node);
  try {
    const [facts, examination, components] = await Promise.all([
      host.facts(),
      examine(host),
      node.role === 'control-plane' ? host.controlPlane.components() : [],
    ]);
    return { ...node, host: { ...examination, facts, components } };
  } catch (error) {
    return { ...node, error: expected(error) };
  }
}

async function tryDownloads(world: World, plan: Plan, spec: Spec): Promise<BelayError[]> {
  const downloads = plan.profiles.flatMap((profile) => downloadsFor(profile, spec));
  const distinct = new Map(downloads.map(([, download]) => [download.url, download]));
  const results = await Promise.allSettled(
    [...distinct.values()].map((download) => world.artifacts.fetch(download)),
  );
  return results.flatMap((result) => (result.status === 'rejected' ? [expected(result.reason)] : []));
}

function expected(error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  throw error;
}
