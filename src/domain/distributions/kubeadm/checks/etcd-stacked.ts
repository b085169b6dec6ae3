/** Checks the upgrade that kubeadm always gives a stacked etcd in each hop. */
import { blocker } from '../../../checks/blocker.ts';
import { plannedNodesOf, type PlannedNode } from '../../../checks/planned-node.ts';
import { memberVersionsOf } from '../../../etcd/hosts.ts';
import { knowsExperimentalFlags, patchNeededBefore, skipsMinor } from '../../../etcd/versions.ts';
import type { ClusterState } from '../../../facts/cluster-state.ts';
import { flagsIn, valueAt, valueOf } from '../../../facts/flags-and-config.ts';
import type { Finding } from '../../../findings/finding.ts';
import { groupedBy } from '../../../group-by.ts';
import { runsKubeadm } from '../../../plan/node-plan.ts';
import type { Plan } from '../../../plan/plan.ts';
import { isOlder, minorOf, oldest, seriesOf, versionIn, versionOfImage } from '../../../version.ts';
import { extraArgsOf } from '../extra-args.ts';

const EDIT = 'kubectl -n kube-system edit configmap kubeadm-config';
/** From this minor, kubeadm passes etcd 3.6's flags whatever the image tag. In 1.34 and 1.35 the tag decides. */
const FIRST_WITHOUT_3_5 = 36;

interface Hop {
  kubernetes: string;
  from: string;
  to: string;
  /** Whether kubeadm passes --feature-gates and --watch-progress-notify-interval, which 3.5 lacks. */
  hasNewFlags: boolean;
  isPatched: boolean;
  /** The hop's visits to the members' nodes. */
  plannedNodes: PlannedNode[];
}

export function checkStackedEtcd(state: ClusterState, plan: Plan): Finding[] {
  const findings = hopsOf(state, plan).flatMap((hop) => [
    ...checkPin(hop),
    ...checkDistance(hop, plan),
    ...checkFlags(hop),
  ]);
  // Report each finding once, for the first hop that has it.
  return [...groupedBy(findings, ({ id, subject = '' }) => `${id} ${subject}`).values()].map(
    ([first]) => first,
  );
}

function hopsOf(state: ClusterState, plan: Plan): Hop[] {
  const visits = plan.nodePlans.filter(
    (nodePlan) =>
      runsKubeadm(nodePlan) && nodePlan.role === 'control-plane' && nodePlan.etcdLayout === 'static-pod',
  );
  const all = plannedNodesOf(state, plan).flatMap(([, planned]) =>
    visits.includes(planned.nodePlan) ? planned : [],
  );
  const tag = valueAt(state.kubeadm?.imageConfig ?? {}, 'etcd', 'local', 'imageTag');
  const pin = typeof tag === 'string' ? versionIn(tag) : undefined;
  const patched = oldest(
    all.flatMap(
      ({ conditions }) => /etcd[\w-]*:v?(\d+\.\d+\.\d+)/.exec(conditions.patches.etcd ?? '')?.[1] ?? [],
    ),
  );

  const hops: Hop[] = [];
  for (const kubernetes of new Set(visits.map(({ kubeletTo }) => kubeletTo))) {
    const chosen = pin ?? versionOfImage(state.rehearsal?.etcdImages?.get(kubernetes));
    const from = hops.at(-1)?.to ?? oldest(memberVersionsOf(state)) ?? chosen;
    // kubeadm leaves a member alone that is newer than its own choice.
    if (!chosen || !from || isOlder(chosen, from)) continue;
    const minor = minorOf(kubernetes);
    hops.push({
      kubernetes,
      from,
      to: patched ?? chosen,
      hasNewFlags: minor >= FIRST_WITHOUT_3_5 || (minor >= 34 && !isOlder(chosen, '3.6.0')),
      isPatched: patched !== undefined,
      plannedNodes: all.filter(({ nodePlan }) => nodePlan.kubeletTo === kubernetes),
    });
  }
  return hops;
}

function checkPin({ kubernetes, to, hasNewFlags, isPatched }: Hop): Finding[] {
  if (!hasNewFlags || !isOlder(to, '3.6.0')) return [];
  const message = `${isPatched ? 'a kubeadm patch' : 'etcd.local.imageTag'} keeps etcd on ${to}, which does not start with the flags that kubeadm ${kubernetes} gives it`;
  const remedy = isPatched
    ? "take the image out of etcd's patch"
    : `take imageTag out, or set it to a release of 3.6: ${EDIT}`;
  return [blocker('etcd-pin-too-old', message, remedy)];
}

function checkDistance({ kubernetes, from, to }: Hop, plan: Plan): Finding[] {
  const move = `kubeadm ${kubernetes} takes etcd from ${from} to ${to}`;
  if (skipsMinor(from, to)) {
    const remedy = `set etcd.local.imageTag to a release of 3.${minorOf(from) + 1} for this upgrade: ${EDIT}`;
    return [blocker('etcd-hop-unsafe', `${move}, and etcd moves one minor at a time`, remedy)];
  }
  const least = patchNeededBefore(from, to);
  if (!least) return [];
  const pin = `set etcd.local.imageTag to ${least}-0`;
  const remedy =
    seriesOf(least) !== '3.5'
      ? `${pin} for this upgrade, and take it out before the next: ${EDIT}`
      : minorOf(plan.to) < FIRST_WITHOUT_3_5
        ? `${pin} for this upgrade, and take it out before the next, as etcd 3.5 does not start under 1.36: ${EDIT}`
        : `stop at 1.35 or earlier first: a plan with that --to says how to bring etcd to ${least} on the way`;
  const message = `${move}, which is safe only once every member runs ${least} or later`;
  return [{ id: 'etcd-hop-risky', severity: 'warning', subject: `etcd ${seriesOf(to)}`, message, remedy }];
}

function checkFlags({ kubernetes, to, hasNewFlags, plannedNodes }: Hop): Finding[] {
  const flags = plannedNodes.flatMap(({ configs, conditions }) => [
    ...extraArgsOf(configs?.cluster, 'etcd', 'local'),
    ...flagsIn(conditions.patches.etcd?.match(/--experimental-[\w-]+/g) ?? [], 'a kubeadm patch'),
  ]);
  // etcd 3.6 refuses an old name beside the new one that kubeadm passes.
  const checksCorruption = valueOf(flags, 'feature-gates')?.includes('InitialCorruptCheck') ?? true;
  const isDoubled = (name: string): boolean =>
    name === 'experimental-watch-progress-notify-interval' ||
    (name === 'experimental-initial-corrupt-check' && checksCorruption);
  const isRefused = (name: string): boolean =>
    knowsExperimentalFlags(to) ? hasNewFlags && isDoubled(name) : name.startsWith('experimental-');
  return flags
    .filter(({ name }) => isRefused(name))
    .map(({ name, source = '' }) => ({
      ...blocker(
        'etcd-flag-rejected',
        `etcd ${to}, as kubeadm ${kubernetes} runs it, does not start with --${name}, set in ${source}`,
        "take it out there; etcd's upgrade guide names the flag or feature gate that has taken its place",
      ),
      subject: `--${name}`,
    }));
}
