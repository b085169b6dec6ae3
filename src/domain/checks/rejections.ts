import { KUBEADM_CONFIG_MAP } from '../distributions/kubeadm/extra-args.ts';
import {
  editName,
  handEditsOf,
  KUBELET,
  rewritesKubeletConfig,
} from '../distributions/kubeadm/hand-edits.ts';
import { pasteable, valueAt, valueOf } from '../facts/flags-and-config.ts';
import type { Rejection, Trial } from '../facts/host-conditions.ts';
import type { Finding } from '../findings/finding.ts';
import { KUBELET_CONFIG_MAP } from '../plan/rehearsal.ts';
import type { PlannedNode } from './planned-node.ts';

const IDS = {
  flag: 'flag-removed',
  gate: 'feature-gate-removed',
  plugin: 'admission-plugin-rejected',
  field: 'config-field-ignored',
  setting: 'setting-rejected',
} as const;

/** What the new programs said of the settings that they would start with. */
export function checkRejections(planned: PlannedNode): Finding[] {
  const { kubeletTo } = planned.profile;
  const verdicts = planned.verdicts.filter(({ version = kubeletTo }) => version === kubeletTo);
  if (verdicts.every(({ rejections }) => rejections.length === 0)) return [];
  const dropped = handEditsOf(planned).filter(
    ({ component, key, outcome }) =>
      outcome === 'rejected' && !planned.profile.keeps?.includes(editName(component, key)),
  );
  return verdicts.flatMap(({ trial, rejections }) =>
    rejections.flatMap((rejection): Finding[] => {
      const { kind, name, said } = rejection;
      const source = sourceOf(planned, trial, rejection);
      // kubeadm writes that file afresh, without it.
      if (dropped.some(({ file, key }) => file === source && name !== '' && key.includes(name))) return [];
      const what = {
        flag: `--${name}`,
        gate: `the feature gate ${name}`,
        plugin: `the admission plugin ${name}`,
        field: name,
        setting: 'its settings',
      }[kind];
      return [
        {
          id: IDS[kind],
          severity: kind === 'field' ? 'warning' : 'blocker',
          node: planned.name,
          subject: `${trial.program} ${name}`.trim(),
          message: `${trial.program} ${kubeletTo} ${kind === 'field' ? 'ignores' : 'rejects'} ${what}${source ? `, set in ${source}` : ''}`,
          seen: [said],
          remedy: remedyFor(rejection, source),
        },
      ];
    }),
  );
}

function sourceOf(
  planned: PlannedNode,
  { program, flags }: Trial,
  { kind, name }: Rejection,
): string | undefined {
  if (program === 'kubeadm') return KUBEADM_CONFIG_MAP;
  if (kind === 'setting') return undefined;
  const flag = flags.findLast((each) =>
    kind === 'flag' ? each.name === name : each.value.split(/[,=: ]/).includes(name),
  );
  const { kubelet } = planned.conditions;
  if (program !== KUBELET || !kubelet || (flag && kind !== 'field')) return flag?.source;

  const path = kind === 'gate' ? ['featureGates', name] : name.split('.');
  if (valueAt(kubelet.dropIns, ...path) !== undefined)
    return `a file in ${valueOf(kubelet.flags, 'config-dir') ?? ''}`;
  const isShared =
    rewritesKubeletConfig(planned) && valueAt(planned.configs?.kubelet ?? {}, ...path) !== undefined;
  return isShared ? KUBELET_CONFIG_MAP : kubelet.configPath;
}

function remedyFor({ kind, name }: Rejection, source: string | undefined): string {
  if (source === undefined) return 'change that setting so that both versions accept it';
  const configMap = /^ConfigMap (\S+)/.exec(source)?.[1];
  if (configMap) return `take it out: kubectl -n kube-system edit configmap ${configMap}`;
  if (!source.startsWith('/')) return 'take it out there';
  if (kind !== 'flag') return `take it out: vi ${pasteable(source)}`;
  return `take it out: sed -i -E ${pasteable(`s/--${name}(=[^ "]*| +[^ "\\-][^ "]*)?( |"|$)/\\2/`)} ${pasteable(source)}`;
}
