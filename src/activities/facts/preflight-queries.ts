import { addonsToUpgrade } from '../../domain/addons/settings.ts';
import { crossesMinor } from '../../domain/checks/removed-apis.ts';
import { bringsLabelledMounts } from '../../domain/checks/selinux-mounts.ts';
import { controlPlaneFlagsOf } from '../../domain/checks/soak.ts';
import type { Drivers } from '../../domain/drivers/index.ts';
import { BelayError, expected, unlessFailed } from '../../domain/errors.ts';
import { needsKubernetes, type ClusterState, type InspectedNode } from '../../domain/facts/cluster-state.ts';
import type { QosClass } from '../../domain/facts/cluster.ts';
import type { Config } from '../../domain/facts/flags-and-config.ts';
import type { PreflightData, PreflightResults } from '../../domain/facts/preflight-queries.ts';
import { nodesToVisit } from '../../domain/operations/upgrade/nodes-to-visit.ts';
import type { Spec } from '../../domain/spec.ts';
import { admitProbePods } from '../proof/admission.ts';

const always = (): boolean => true;

const upgradesAddons = ({ spec }: ClusterState): boolean => addonsToUpgrade(spec).length > 0;
const concernsAddons = (state: ClusterState): boolean => crossesMinor(state) || upgradesAddons(state);

const IS_NEEDED: Record<keyof PreflightData, (state: ClusterState) => boolean> = {
  budgets: always,
  schedulableNodes: always,
  pinnedClaims: always,
  webhooks: always,
  autoscalers: always,
  forbidden: always,
  kubeadmConfigs: ({ kubeadm, spec }) => kubeadm !== undefined && spec.to !== undefined,
  labelledMounts: bringsLabelledMounts,
  requestedApis: crossesMinor,
  alphaGates: (state) =>
    crossesMinor(state) &&
    state.nodes.flatMap(controlPlaneFlagsOf).some(({ name }) => name === 'feature-gates'),
  helmReleases: concernsAddons,
  workloads: concernsAddons,
};

/** Adds the API reads that the plan of an upgrade or of maintenance needs. A read that fails is stored as its error. */
export async function withPreflight(drivers: Drivers, state: ClusterState): Promise<ClusterState> {
  if (nodesToVisit(state).length === 0 && !upgradesAddons(state)) return state;
  const names = (Object.keys(IS_NEEDED) as (keyof PreflightData)[]).filter((name) => IS_NEEDED[name](state));

  const look = async (name: keyof PreflightData): Promise<[string, unknown]> => [
    name,
    await drivers.cluster.preflight[name](state.spec.drain).catch(expected),
  ];
  const [data, admitted] = await Promise.all([Promise.all(names.map(look)), tryProbePods(drivers, state)]);
  const [probePodRefusal, missingClasses] =
    admitted instanceof BelayError ? [admitted] : [undefined, admitted];
  const dnsPods = await drivers.cluster.pods.ofDns().catch(expected);
  const unplacedDns = Array.isArray(dnsPods) ? dnsPods.filter(({ node }) => node === '') : undefined;
  const seen: PreflightResults = { ...Object.fromEntries(data), missingClasses, unplacedDns };
  const cluster = unlessFailed(seen.kubeadmConfigs)?.cluster;
  const nodes = await Promise.all(
    state.nodes.map((node) => withIntended(drivers, node, cluster, state.spec)),
  );
  return { ...state, nodes, preflight: seen, probePodRefusal };
}

async function withIntended(
  drivers: Drivers,
  node: InspectedNode,
  cluster: Config | undefined,
  spec: Spec,
): Promise<InspectedNode> {
  const { host } = node;
  const isRewritten = node.role === 'control-plane' && needsKubernetes(node, spec.to);
  if (!host?.facts.programs.includes('kubeadm') || !cluster || !isRewritten) return node;
  const patches = spec.kubeadm.patches ?? host.facts.patches;
  const intended = await drivers.host(node).preflight.intended(cluster, node.name, patches).catch(expected);
  return { ...node, host: { ...host, intended } };
}

/** A dry run on one node only: admission rarely differs between nodes, and each visit repeats the dry run. */
async function tryProbePods(drivers: Drivers, state: ClusterState): Promise<QosClass[] | BelayError> {
  const answering = nodesToVisit(state).filter(({ host }) => host?.runtime.version !== undefined);
  // Prefer a Docker node, which gets probe pods of the most QoS classes.
  const node = answering.find(({ host }) => host?.runtime.name === 'docker') ?? answering[0];
  if (!node?.host) return [];
  const image = node.host.setup.onDisk?.sandboxImage;
  if (image === undefined)
    return new BelayError('undecided', `the runtime of ${node.name} names no sandbox image`);
  return admitProbePods(drivers.cluster, node.name, node.host.runtime.name, image).catch(expected);
}
