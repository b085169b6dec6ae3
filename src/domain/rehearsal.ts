/** What a plan tries on real nodes, and how few nodes it takes to speak for all. */
import { isCramped } from './checks/disks.ts';
import { extraArgsOf } from './extra-args.ts';
import { groupedBy, type Group } from './groups.ts';
import { handEditsOf, kubeletAfter, rewritesKubeletConfig } from './hand-edits.ts';
import { flagsDroppedBy, KUBEADM_FLAGS_FILE } from './kubeadm-flags.ts';
import { COMPONENT_PROGRAMS, type ComponentProgram, type Trial } from './preflight.ts';
import type { Prospect } from './prospect.ts';
import { configOf, isConfig, leavesOf, type Flag } from './settings.ts';
import type { SurveyedNode } from './survey.ts';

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

export type Cast = Group<[SurveyedNode, Prospect]>;

/** Only these get new programs outside an image, and have all that a trial needs. */
export function canRehearse({ facts, profile }: Prospect): boolean {
  return facts.layout.supervisor === 'systemd' && facts.missingTools.length === 0 && !profile.image;
}

/** Visits of one hop whose staging would go alike, the largest group first. Each begins with the node that tries it. */
export function castsOf(prospects: [SurveyedNode, Prospect][]): Cast[] {
  const kindOf = ([{ host, kubeletVersion }, { facts, conditions, profile }]: Cast[0]): string =>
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
    prospects,
    ([{ role }, prospect]) => 2 * Number(isCramped(prospect)) + Number(role === 'worker'),
  );
  const ordered = [0, 1, 2, 3].flatMap((rank) => ranks.get(rank) ?? []);
  return [...groupedBy(ordered, kindOf).values()].sort((a, b) => b.length - a.length);
}

/** What this node's programs will be started with, as far as that is not kubeadm's own choice. */
export function trialsOf(prospect: Prospect): Trial[] {
  const { profile, configs } = prospect;
  if (profile.role !== 'control-plane' || !profile.kubeadm) return kubeletTrialOf(prospect);
  const components = COMPONENT_PROGRAMS.map((program) => ({ program, flags: ownFlagsOf(prospect, program) }));
  const { apiVersion, kind, featureGates } = configs?.cluster ?? {};
  const config = { apiVersion, kind, featureGates, kubernetesVersion: `v${profile.kubeletTo}` };
  return [
    ...kubeletTrialOf(prospect),
    ...components.filter(({ flags }) => flags.length > 0),
    ...(isConfig(featureGates) ? [{ program: 'kubeadm' as const, flags: [], config }] : []),
  ];
}

export function kubeletTrialOf(prospect: Prospect): Trial[] {
  const { profile } = prospect;
  const kubelet = kubeletAfter(prospect);
  if (!kubelet || kubelet.configFlaw) return [];
  const dropped = rewritesKubeletConfig(prospect) ? flagsDroppedBy(profile.kubeletTo) : [];
  const isStripped = ({ name, source }: Flag): boolean =>
    source === KUBEADM_FLAGS_FILE && dropped.includes(name);
  const leaves = [...leavesOf(kubelet.config), ...leavesOf(kubelet.dropIns)];
  const config = configOf(leaves.filter(({ path }) => !OWN_FIELDS.test(path.join('.'))));
  const flags = kubelet.flags.filter((flag) => !OWN_FLAGS.test(flag.name) && !isStripped(flag));
  return [{ program: 'kubelet', flags, config }];
}

function ownFlagsOf(prospect: Prospect, program: ComponentProgram): Flag[] {
  const { configs, conditions } = prospect;
  const declared = extraArgsOf(configs?.cluster, SECTIONS[program]);
  const kept = handEditsOf(prospect).filter(
    ({ component, fate }) => component === program && fate === 'kept',
  );
  const patched = new Set(conditions.patches[program]?.match(/(?<=--)[\w-]+/g));
  const live = (conditions.manifests[program]?.flags ?? []).flatMap((flag) => {
    if (kept.some(({ key }) => key === `--${flag.name}`)) return [flag];
    return patched.has(flag.name) ? [{ ...flag, source: PATCH }] : [];
  });
  return [...declared, ...live].filter(({ name }) => !OWN_FLAGS.test(name));
}
