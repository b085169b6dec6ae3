/** Where a node's files differ from what kubeadm will write over them, and what becomes of each difference. */
import { PROBES, type KubeletSetup, type Manifest } from './preflight.ts';
import type { Prospect } from './prospect.ts';
import { configOf, leavesOf, type Config, type Leaf } from './settings.ts';

export const KUBELET = 'kubelet';

export interface HandEdit {
  /** `kubelet`, or a static pod. */
  component: string;
  /** Such as `maxPods`, `--audit-log-maxage` or `volume audit`. */
  key: string;
  file: string;
  live?: string;
  intended?: string;
  /** `rejected` is an addition that the new version does not take. `gained` is what only kubeadm has. */
  fate: 'kept' | 'rejected' | 'lost' | 'gained';
}

type Settings = Record<string, string | undefined>;

/** kubeadm works these out on each node. */
const PER_NODE = /^(apiVersion|kind|containerRuntimeEndpoint|--initial-cluster(-state)?)$/;
const PER_NODE_UNDER_KUBESPRAY = /^--etcd-(certfile|keyfile)$/;
/** No new etcd is at hand to ask, and these come and go with its minors. Nor does a patch carry a sidecar over. */
const UNSAFE_TO_KEEP = /^(etcd --(experimental-|enable-v2|proxy|feature-gates)|\S+ container )/;

/** Those that one minor of kubeadm writes, and another does not. */
const ETCD_DEFAULTS =
  /^etcd --(feature-gates|experimental-initial-corrupt-check|(experimental-)?watch-progress-notify-interval)$/;

export function editName(component: string, key: string): string {
  return `${component} ${key}`;
}

export function keptEditsOf(prospect: Prospect): string[] {
  return handEditsOf(prospect).flatMap(({ component, key, fate }) =>
    fate === 'kept' ? [editName(component, key)] : [],
  );
}

export function handEditsOf(prospect: Prospect): HandEdit[] {
  if (!prospect.profile.kubeadm) return [];
  return [...ofKubelet(prospect), ...ofManifests(prospect)];
}

/** Kubespray's kubelet reads a file of its own. */
export function rewritesKubeletConfig({ profile, facts }: Prospect): boolean {
  return profile.kubeadm !== undefined && facts.layout.controlPlane === 'kubeadm';
}

/** kubeadm writes many fields that are unset as empty values, and which of them depends on its version. */
function setLeavesOf(config: Config): Leaf[] {
  return leavesOf(config).filter(({ path, value }) => {
    const isUnset = value === null || value === '' || value === '0s';
    return !isUnset && !(path[0] === 'logging' && (value === 0 || value === '0'));
  });
}

/** The kubelet's settings as kubeadm and the kept edits will leave them. */
export function kubeletAfter(prospect: Prospect): KubeletSetup | undefined {
  const { kubelet } = prospect.conditions;
  if (!kubelet || !rewritesKubeletConfig(prospect)) return kubelet;
  const shared = setLeavesOf(prospect.configs?.kubelet ?? {}).filter(
    ({ path }) => !isPatched(prospect, KUBELET, path.join('.')),
  );
  return { ...kubelet, config: configOf([...leavesOf(kubelet.config), ...shared]) };
}

/** A patch may be of three types and in two notations, so it is only searched for the setting's words. */
function isPatched({ conditions }: Prospect, component: string, key: string): boolean {
  const words = conditions.patches[component === KUBELET ? 'kubeletconfiguration' : component]?.split(/\W+/);
  return words !== undefined && key.split(/\W+/).every((word) => words.includes(word));
}

function ofKubelet(prospect: Prospect): HandEdit[] {
  const { kubelet } = prospect.conditions;
  const shared = prospect.configs?.kubelet;
  if (!kubelet || kubelet.configFlaw || !shared || !rewritesKubeletConfig(prospect)) return [];
  const settingsOf = (config: Config): Settings =>
    Object.fromEntries(setLeavesOf(config).map(({ path, value }) => [path.join('.'), JSON.stringify(value)]));
  const edits = differences(
    prospect,
    KUBELET,
    kubelet.configPath,
    settingsOf(kubelet.config),
    settingsOf(shared),
  );
  return edits.filter(({ key }) => !isPatched(prospect, KUBELET, key));
}

function ofManifests(prospect: Prospect): HandEdit[] {
  const { conditions, intended, declared } = prospect;
  const counts = ({ component, key, live, intended: value }: HandEdit): boolean => {
    // Minors of kubeadm differ in which probes they write, and not in how those ask.
    if (PROBES.some((probe) => probe === key)) return live !== undefined && value !== undefined;
    // What Kubespray's own file sets has a check of its own.
    if (declared && (PER_NODE_UNDER_KUBESPRAY.test(key) || declared.file?.[editName(component, key)]))
      return false;
    if (key === 'resources' && isPatched(prospect, component, key)) return false;
    return (
      intended?.isExact === true || (value === undefined && !ETCD_DEFAULTS.test(editName(component, key)))
    );
  };
  return Object.entries(intended?.manifests ?? {}).flatMap(([component, manifest]) => {
    const live = conditions.manifests[component];
    if (!live || !manifest) return [];
    const edits = differences(prospect, component, live.path, settingsIn(live), settingsIn(manifest)).filter(
      counts,
    );
    return withoutReplacements(edits);
  });
}

/** A flag may have been put in the place of another that it excludes, as --authorization-config is. */
function withoutReplacements(edits: HandEdit[]): HandEdit[] {
  const flags = edits.filter(
    ({ key, fate }) => key.startsWith('--') && (fate === 'kept' || fate === 'gained'),
  );
  if (new Set(flags.map(({ fate }) => fate)).size < 2) return edits;
  return edits.map((edit) => (flags.includes(edit) ? { ...edit, fate: 'lost' } : edit));
}

function settingsIn({ flags, parts }: Manifest): Settings {
  const settings = { ...parts };
  for (const { name, value } of flags)
    settings[`--${name}`] = [settings[`--${name}`] ?? [], value].flat().join(' ');
  return settings;
}

function differences(
  prospect: Prospect,
  component: string,
  file: string,
  live: Settings,
  intended: Settings,
): HandEdit[] {
  const rejections = prospect.verdicts.flatMap((verdict) =>
    verdict.trial.program === component ? verdict.rejections : [],
  );
  const isRejected = (key: string): boolean =>
    rejections.some(({ kind, name }) => {
      if (kind === 'field') return `${key}.`.startsWith(`${name}.`);
      return key === (kind === 'gate' ? `featureGates.${name}` : `--${name}`);
    });
  const fateOf = (key: string): HandEdit['fate'] => {
    if (live[key] === undefined) return 'gained';
    // kubeadm's own requests are only a default.
    if (intended[key] !== undefined && key !== 'resources') return 'lost';
    if (isRejected(key)) return 'rejected';
    return UNSAFE_TO_KEEP.test(editName(component, key)) ? 'lost' : 'kept';
  };
  return Object.keys({ ...live, ...intended })
    .filter((key) => live[key] !== intended[key] && !PER_NODE.test(key))
    .map((key) => ({ component, key, file, live: live[key], intended: intended[key], fate: fateOf(key) }));
}
