import { count, formatDuration, listSome } from '../../domain/format.ts';
import {
  describeHealthGate,
  HOOK_POINTS,
  titleOf,
  CLUSTER_POINTS,
  type ByClusterPoint,
} from '../../domain/integrations/integrations.ts';
import { visitPhasesOf, visitsOf, type Plan, addonUpgradesOf } from '../../domain/plan/plan.ts';
import type { Approving, Spec } from '../../domain/spec.ts';
import { bold, labelled, type Line } from './text.ts';

const WHOM: Record<Approving, string | undefined> = { none: undefined, canaries: 'canary', all: 'node' };

/** The rules that limit a rollout besides maxUnavailable, by label. Empty if there are none. */
export function rulesOf(plan: Plan, spec: Spec): [label: string, rules: string[]][] {
  const {
    maxUnavailable,
    maxUnavailablePer = {},
    maxFailures = 0,
    soakMs,
    windows = [],
    approval = {},
  } = spec;
  const approvals = (['drain', 'uncordon'] as const).flatMap((act) => {
    const whom = WHOM[approval[act] ?? 'none'];
    return whom ? [`before the ${act} of each ${whom}`] : [];
  });
  const canaries = [
    ...new Set(visitsOf(plan).flatMap(({ node, scheduling }) => (scheduling.isCanary ? node.name : []))),
  ];
  const matter = maxUnavailable > 1 || soakMs !== undefined || Object.values(approval).includes('canaries');
  const soak = soakMs ? `, then watched for ${formatDuration(soakMs)}` : '';
  const rules: [string, string[]][] = [
    ['canary', matter && canaries.length > 0 ? [`${listSome(canaries, 6)}: first and alone${soak}`] : []],
    ['limits', Object.entries(maxUnavailablePer).map(([label, share]) => `${share} out for each ${label}`)],
    ['windows', windows],
    ['approve', approvals],
    [
      'gates',
      [...(spec.gates ?? []).map(describeHealthGate), ...forCluster(spec.clusterGates, describeHealthGate)],
    ],
    [
      'hooks',
      [
        ...HOOK_POINTS.flatMap((point) =>
          (spec.hooks?.[point] ?? []).map(
            (hook) => `${point}, on the ${hook.on === 'node' ? 'node' : 'Temporal worker'}: ${titleOf(hook)}`,
          ),
        ),
        ...forCluster(spec.clusterHooks, titleOf),
      ],
    ],
    ['drain', drainRules(spec)],
    ['notify', spec.notify ? [count(spec.notify.length, 'webhook')] : []],
    [
      'failing',
      maxFailures > 0 ? [`up to ${count(maxFailures, 'worker')} may be skipped after failing`] : [],
    ],
  ];
  return rules.filter(
    ([, lines]) => lines.length > 0 && visitPhasesOf(plan).length + addonUpgradesOf(plan).length > 0,
  );
}

function forCluster<Entry>(
  lists: ByClusterPoint<Entry> | undefined,
  describe: (entry: Entry) => string,
): string[] {
  return CLUSTER_POINTS.flatMap((point) =>
    (lists?.[point] ?? []).map((each) => `${point}, for the cluster: ${describe(each)}`),
  );
}

function drainRules({ drain: { gracePeriodMs, whenBlocked = 'wait' } }: Spec): string[] {
  const ifBlocked = {
    wait: [],
    defer: ['a node whose drain is blocked goes after the others'],
    delete: ['pods are deleted even if a PodDisruptionBudget blocks their eviction'],
  };
  return [
    ...(gracePeriodMs ? [`each pod has ${formatDuration(gracePeriodMs)} to stop`] : []),
    ...ifBlocked[whenBlocked],
  ];
}

export function rulesBlock(plan: Plan, spec: Spec, width: number): Line[] {
  const lines = rulesOf(plan, spec).flatMap(([label, rules]) => labelled(label, rules, width));
  return lines.length > 0 ? [[bold('Rules')], ...lines] : [];
}
