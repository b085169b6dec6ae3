/** What a plan tries on real nodes, and how few nodes it takes to speak for all. */
import { isCramped } from '../checks/disks.ts';
import type { PlannedNode } from '../checks/planned-node.ts';
import { extraArgsOf } from '../distributions/kubeadm/extra-args.ts';
import { handEditsOf, kubeletAfter, rewritesKubeletConfig } from '../distributions/kubeadm/hand-edits.ts';
import { flagsDroppedBy, KUBEADM_FLAGS_FILE } from '../distributions/kubeadm/kubelet-flags.ts';
import type { InspectedNode } from '../facts/cluster-state.ts';
import { configOf, isConfig, leavesOf, type Flag } from '../facts/flags-and-config.ts';
import { COMPONENT_PROGRAMS, type ComponentProgram, type Trial } from '../facts/host-conditions.ts';
import { groupedBy, type Group } from '../group-by.ts';

export const KUBELET_CONFIG_MAP = 'ConfigMap kubelet-config';
const PATCH = 'a kubeadm patch';

const SECTIONS: Record<ComponentProgram, string> = {
  'kube-apiserver': 'apiServer',
  'kube-controller-manager': 'controllerManager',
  'kube-scheduler': 'scheduler',
};

/** Flags and fields whose values tell nodes apart, and say nothing about versions. */
const OWN_FLAGS = /^(node-ip|hostname-override|provider-id|(bind-|advertise-|healthz-bind-)?address)$/;
const OWN_FIELDS = /^(address|healthzBindAddress|providerID|podCIDR)$/;

export type RehearsalGroup = Group<[InspectedNode, PlannedNode]>;

/** Only these get new programs outside an image, and have all that a trial needs. */
export function canRehearse({ facts, profile }: PlannedNode): boolean {
  return facts.layout.supervisor === 'systemd' && facts.missingTools.length === 0 && !profile.image;
}

/** Visits of one hop whose staging would go alike, the largest group first. Each begins with the node that tries it. */
export function rehearsalGroupsOf(plannedNodes: [InspectedNode, PlannedNode][]): RehearsalGroup[] {
  const kindOf = ([{ host, kubeletVersion }, { facts, conditions, profile }]: RehearsalGroup[0]): string =>
    JSON.stringify([
      facts.arch,
      facts.layout.installer,
      facts.runtimePackages,
      facts.expiringKeyrings,
      facts.cgroupVersion,
      conditions.system,
      host?.runtime.name,
      host?.setup.onDisk?.digest,
      profile.runtime,
      profile.kubeadm ? profile.kubeletTo : kubeletVersion,
    ]);
  // One with room to spare, and of those a control-plane node, whose flags are shown to no worker.
  const ranks = groupedBy(
    plannedNodes,
    ([{ role }, planned]) => 2 * Number(isCramped(planned)) + Number(role === 'worker'),
  );
  const ordered = [0, 1, 2, 3].flatMap((rank) => ranks.get(rank) ?? []);
  return [...groupedBy(ordered, kindOf).values()].sort((a, b) => b.length - a.length);
}

/** What this node's programs will be started with, as far as that is not kubeadm's own choice. */
export function trialsOf(planned: PlannedNode): Trial[] {
  const { profile, configs } = planned;
  if (profile.role !== 'control-plane' || !profile.kubeadm) return kubeletTrialOf(planned);
  const components = COMPONENT_PROGRAMS.map((program) => ({ program, flags: ownFlagsOf(planned, program) }));
  const { apiVersion, kind, featureGates } = configs?.cluster ?? {};
  const config = { apiVersion, kind, featureGates, kubernetesVersion: `v${profile.kubeletTo}` };
  return [
    ...kubeletTrialOf(planned),
    ...components.filter(({ flags }) => flags.length > 0),
    ...(isConfig(featureGates) ? [{ program: 'kubeadm' as const, flags: [], config }] : []),
  ];
}

export function kubeletTrialOf(planned: PlannedNode): Trial[] {
  const { profile } = planned;
  const kubelet = kubeletAfter(planned);
  if (!kubelet || kubelet.configFlaw) return [];
  const dropped = rewritesKubeletConfig(planned) ? flagsDroppedBy(profile.kubeletTo) : [];
  const isStripped = ({ name, source }: Flag): boolean =>
    source === KUBEADM_FLAGS_FILE && dropped.includes(name);
  const leaves = [...leavesOf(kubelet.config), ...leavesOf(kubelet.dropIns)];
  const config = configOf(leaves.filter(({ path }) => !OWN_FIELDS.test(path.join('.'))));
  const flags = kubelet.flags.filter((flag) => !OWN_FLAGS.test(flag.name) && !isStripped(flag));
  return [{ program: 'kubelet', flags, config }];
}

function ownFlagsOf(planned: PlannedNode, program: ComponentProgram): Flag[] {
  const { configs, conditions } = planned;
  const declared = extraArgsOf(configs?.cluster, SECTIONS[program]);
  const kept = handEditsOf(planned).filter(
    ({ component, outcome }) => component === program && outcome === 'kept',
  );
  const patched = new Set(conditions.patches[program]?.match(/(?<=--)[\w-]+/g));
  const live = (conditions.manifests[program]?.flags ?? []).flatMap((flag) => {
    if (kept.some(({ key }) => key === `--${flag.name}`)) return [flag];
    return patched.has(flag.name) ? [{ ...flag, source: PATCH }] : [];
  });
  return [...declared, ...live].filter(({ name }) => !OWN_FLAGS.test(name));
}
