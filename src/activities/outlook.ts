import { crossesMinor } from '../domain/checks/removed-apis.ts';
import { bringsLabelledMounts } from '../domain/checks/selinux-mounts.ts';
import type { QosClass } from '../domain/cluster.ts';
import { BelayError, expected } from '../domain/errors.ts';
import type { Seen, Sights } from '../domain/outlook.ts';
import type { Config } from '../domain/settings.ts';
import type { Spec } from '../domain/spec.ts';
import { needsKubernetes, nodesToVisit, type Survey, type SurveyedNode } from '../domain/survey.ts';
import type { World } from '../domain/world.ts';
import { admitCanaries } from './admission.ts';

/** Adds what only the plan of an upgrade asks the API. A read that fails is kept as its error. */
export async function withOutlook(world: World, survey: Survey): Promise<Survey> {
  if (nodesToVisit(survey).length === 0) return survey;
  const names: (keyof Sights)[] = [
    'budgets',
    'rooms',
    'pinnedClaims',
    'webhooks',
    'autoscalers',
    'forbidden',
  ];
  if (survey.kubeadm && survey.spec.to) names.push('kubeadmConfigs');
  if (bringsLabelledMounts(survey)) names.push('labelledMounts');
  if (crossesMinor(survey)) names.push('requestedApis', 'helmReleases');

  const look = async (name: keyof Sights): Promise<[string, unknown]> => [
    name,
    await world.cluster.outlook[name](survey.spec.drain).catch(expected),
  ];
  const [sights, admitted] = await Promise.all([Promise.all(names.map(look)), tryCanaries(world, survey)]);
  const [canaryRefusal, missingClasses] = admitted instanceof BelayError ? [admitted] : [undefined, admitted];
  const dnsPods = await world.cluster.pods.ofDns().catch(expected);
  const unplacedDns = Array.isArray(dnsPods) ? dnsPods.filter(({ node }) => node === '') : undefined;
  const seen: Seen = { ...Object.fromEntries(sights), missingClasses, unplacedDns };
  const cluster = seen.kubeadmConfigs instanceof BelayError ? undefined : seen.kubeadmConfigs?.cluster;
  const nodes = await Promise.all(
    survey.nodes.map((node) => withIntended(world, node, cluster, survey.spec)),
  );
  return { ...survey, nodes, seen, canaryRefusal };
}

async function withIntended(
  world: World,
  node: SurveyedNode,
  cluster: Config | undefined,
  spec: Spec,
): Promise<SurveyedNode> {
  const { host } = node;
  const isRewritten = node.role === 'control-plane' && needsKubernetes(node, spec.to);
  if (!host?.facts.programs.includes('kubeadm') || !cluster || !isRewritten) return node;
  const patches = spec.kubeadm.patches ?? host.facts.patches;
  const intended = await world.host(node).preflight.intended(cluster, node.name, patches).catch(expected);
  return { ...node, host: { ...host, intended } };
}

/** A dry run, for one node: admission seldom tells nodes apart, and each is asked about again at its turn. */
async function tryCanaries(world: World, survey: Survey): Promise<QosClass[] | BelayError> {
  const answering = nodesToVisit(survey).filter(({ host }) => host?.runtime.version !== undefined);
  // Docker's nodes get the most classes.
  const node = answering.find(({ host }) => host?.runtime.name === 'docker') ?? answering[0];
  if (!node?.host) return [];
  const image = node.host.setup.onDisk?.sandboxImage;
  if (image === undefined)
    return new BelayError('undecided', `the runtime of ${node.name} names no sandbox image`);
  return admitCanaries(world.cluster, node.name, node.host.runtime.name, image).catch(expected);
}
