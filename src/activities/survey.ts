import pLimit from 'p-limit';
import { checkSkew } from '../domain/checks/skew.ts';
import type { ClusterNode } from '../domain/cluster.ts';
import { kubernetesDownload } from '../domain/downloads.ts';
import { BelayError } from '../domain/errors.ts';
import type { PlanReport } from '../domain/plan.ts';
import { reportOn } from '../domain/planner.ts';
import type { Spec } from '../domain/spec.ts';
import { isFinished, nodesToVisit, type Survey, type SurveyedNode } from '../domain/survey.ts';
import { count } from '../domain/words.ts';
import type { World } from '../domain/world.ts';

const HOSTS_AT_ONCE = 50;

/** Looks at the cluster and its nodes, changing nothing, and plans the upgrade. */
export async function planUpgrade(
  world: World,
  spec: Spec,
  { takeOver, onProgress }: { takeOver: boolean; onProgress: (line: string) => void },
): Promise<PlanReport> {
  onProgress('reading the cluster');
  const [cluster, kubeadm, lease, listed, pods] = await Promise.all([
    world.cluster.identify(),
    world.cluster.kubeadmSettings(),
    world.cluster.lease.read(),
    world.cluster.nodes.list(),
    world.cluster.pods.list(),
  ]);

  onProgress(`looking at ${count(listed.length, 'node')}`);
  const nodes = await pLimit(HOSTS_AT_ONCE).map(listed, (node) => surveyNode(world, node, spec.to));
  const survey: Survey = { spec, takeOver, cluster, kubeadm, lease, nodes, pods, downloadErrors: [] };
  if (checkSkew(survey).length > 0) return reportOn(survey);

  onProgress(`checking the downloads of ${spec.to}`);
  return reportOn({ ...survey, downloadErrors: await tryDownloads(world, survey) });
}

async function surveyNode(world: World, node: ClusterNode, to: string): Promise<SurveyedNode> {
  // A control plane's versions are not on its Node, so it is always asked.
  if (node.os !== 'linux' || (node.role === 'worker' && isFinished(node, to))) return node;
  const host = world.host(node);
  try {
    const [facts, kubelet, runtime, components] = await Promise.all([
      host.facts(),
      host.kubelet.inspect(),
      host.runtime.inspect(),
      node.role === 'control-plane' ? host.controlPlane.components() : [],
    ]);
    return { ...node, host: { facts, kubelet, runtime, components } };
  } catch (error) {
    return { ...node, error: expected(error) };
  }
}

async function tryDownloads(world: World, survey: Survey): Promise<BelayError[]> {
  const downloads = nodesToVisit(survey).flatMap(({ host }) =>
    (host?.facts.programs ?? []).map((program) =>
      kubernetesDownload(program, survey.spec.to, host?.facts.arch ?? ''),
    ),
  );
  const distinct = new Map(downloads.map((download) => [download.url, download]));
  const results = await Promise.allSettled(
    [...distinct.values()].map((download) => world.artifacts.fetch(download)),
  );
  return results.flatMap((result) => (result.status === 'rejected' ? [expected(result.reason)] : []));
}

function expected(error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  throw error;
}
