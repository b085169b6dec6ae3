import { diagnoseLines } from '../diagnosis/index.ts';
import { askDistributions } from '../distributions/index.ts';
import { valueAt, valueOf } from '../facts/flags-and-config.ts';
import { fieldPathOf, type Rejection, type Trial } from '../facts/host-conditions.ts';
import type { Finding } from '../findings/finding.ts';
import { pasteable } from '../pasteable.ts';
import type { PlannedNode } from './planned-node.ts';

const IDS = {
  flag: 'flag-removed',
  gate: 'feature-gate-removed',
  plugin: 'admission-plugin-rejected',
  field: 'config-field-ignored',
  setting: 'setting-rejected',
} as const;

/** Reports the flags and settings that the new programs rejected in the rehearsal, unless `found` has the cause. */
export function checkRejections(planned: PlannedNode, found: Finding[]): Finding[] {
  const { kubeletTo } = planned.nodePlan;
  const verdicts = planned.verdicts.filter(({ version = kubeletTo }) => version === kubeletTo);
  if (verdicts.every(({ rejections }) => rejections.length === 0)) return [];
  return verdicts.flatMap(({ trial, rejections }) =>
    rejections.flatMap((rejection): Finding[] => {
      const { kind, name, said } = rejection;
      const causes = diagnoseLines([said]).map(({ id }) => id);
      if (found.some(({ id, severity }) => severity === 'blocker' && causes.includes(id))) return [];
      const own = sourceOf(planned, trial, rejection);
      const { source, isDropped } = askDistributions((each) =>
        each.traceRejection?.(planned, trial, rejection, own),
      ) ?? { source: own };
      if (isDropped) return [];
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
  if (kind === 'setting') return undefined;
  const flag = flags.findLast((each) =>
    kind === 'flag' ? each.name === name : each.value.split(/[,=: ]/).includes(name),
  );
  const { kubelet } = planned.conditions;
  if (program !== 'kubelet' || !kubelet || (flag && kind !== 'field')) return flag?.source;

  if (valueAt(kubelet.dropIns, ...fieldPathOf({ kind, name })) !== undefined)
    return `a file in ${valueOf(kubelet.flags, 'config-dir') ?? ''}`;
  return kubelet.configPath;
}

function remedyFor({ kind, name }: Rejection, source: string | undefined): string {
  if (source === undefined) return 'change that setting so that both versions accept it';
  const configMap = /^ConfigMap (\S+)/.exec(source)?.[1];
  if (configMap) return `take it out: kubectl -n kube-system edit configmap ${configMap}`;
  if (!source.startsWith('/')) return 'take it out there';
  if (kind !== 'flag') return `take it out: vi ${pasteable(source)}`;
  return `take it out: sed -i -E ${pasteable(`s/--${name}(=[^ "]*| +[^ "\\-][^ "]*)?( |"|$)/\\2/`)} ${pasteable(source)}`;
}
