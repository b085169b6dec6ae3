import { crossesMinor } from '../domain/checks/removed-apis.ts';
import { bringsLabelledMounts } from '../domain/checks/selinux-mounts.ts';
import { BelayError, expected } from '../domain/errors.ts';
import type { Seen, Sights } from '../domain/outlook.ts';
import type { Config } from '../domain/settings.ts';
import type { Spec } from '../domain/spec.ts';
import { needsKubernetes, nodesToVisit, type Survey, type SurveyedNode } from '../domain/survey.ts';
import type { World } from '../domain/world.ts';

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
  const [sights, canaryRefusal] = await Promise.all([Promise.all(names.map(look)), tryCanary(world, survey)]);
  const seen: Seen = Object.fromEntries(sights);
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
async function tryCanary(world: World, survey: Survey): Promise<BelayError | undefined> {
  const node = nodesToVisit(survey).find(({ host }) => host?.runtime.version !== undefined);
  if (!node) return undefined;
  const image = node.host?.setup.onDisk?.sandboxImage;
  if (image === undefined)
    return new BelayError('undecided', `the runtime of ${node.name} names no sandbox image`);
  return world.cluster.canaries
    .admit({ node: node.name, qosClass: 'BestEffort', image })
    .then(() => undefined, expected);
}
