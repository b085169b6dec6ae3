import { KUBEADM_CONFIG_MAP } from '../extra-args.ts';
import { editName, handEditsOf, KUBELET, rewritesKubeletConfig } from '../hand-edits.ts';
import type { Rejection, Trial } from '../preflight.ts';
import type { Prospect } from '../prospect.ts';
import { KUBELET_CONFIG_MAP } from '../rehearsal.ts';
import { pasteable, valueAt, valueOf } from '../settings.ts';
import type { Finding } from '../findings/finding.ts';

const IDS = {
  flag: 'flag-removed',
  gate: 'feature-gate-removed',
  plugin: 'admission-plugin-rejected',
  field: 'config-field-ignored',
  setting: 'setting-rejected',
} as const;

/** What the new programs said of the settings that they would start with. */
export function checkRejections(prospect: Prospect): Finding[] {
  const { kubeletTo } = prospect.profile;
  const verdicts = prospect.verdicts.filter(({ version = kubeletTo }) => version === kubeletTo);
  if (verdicts.every(({ rejections }) => rejections.length === 0)) return [];
  const dropped = handEditsOf(prospect).filter(
    ({ component, key, fate }) =>
      fate === 'rejected' && !prospect.profile.keeps?.includes(editName(component, key)),
  );
  return verdicts.flatMap(({ trial, rejections }) =>
    rejections.flatMap((rejection): Finding[] => {
      const { kind, name, said } = rejection;
      const source = sourceOf(prospect, trial, rejection);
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
          node: prospect.name,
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
  prospect: Prospect,
  { program, flags }: Trial,
  { kind, name }: Rejection,
): string | undefined {
  if (program === 'kubeadm') return KUBEADM_CONFIG_MAP;
  if (kind === 'setting') return undefined;
  const flag = flags.findLast((each) =>
    kind === 'flag' ? each.name === name : each.value.split(/[,=: ]/).includes(name),
  );
  const { kubelet } = prospect.conditions;
  if (program !== KUBELET || !kubelet || (flag && kind !== 'field')) return flag?.source;

  const path = kind === 'gate' ? ['featureGates', name] : name.split('.');
  if (valueAt(kubelet.dropIns, ...path) !== undefined)
    return `a file in ${valueOf(kubelet.flags, 'config-dir') ?? ''}`;
  const isShared =
    rewritesKubeletConfig(prospect) && valueAt(prospect.configs?.kubelet ?? {}, ...path) !== undefined;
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
