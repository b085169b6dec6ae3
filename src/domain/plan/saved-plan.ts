/** A plan that was saved for review, and the check that it still matches the cluster. */
import type { AddonUpgrade } from '../addons/upgrade.ts';
import { podName } from '../drain/drain.ts';
import { upgradeLossFindings, workloadOf, workloadsOf } from '../drain/empty-dirs.ts';
import type { ClusterIdentity, Pod } from '../facts/cluster.ts';
import { isSame } from '../facts/differences.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import { commandOf } from '../operations/index.ts';
import { KUBELETS_PHASE } from '../operations/upgrade/servers-first.ts';
import type { Spec } from '../spec.ts';
import type { NodePlan } from './node-plan.ts';
import { visitsOf, addonUpgradesOf } from './plan.ts';
import type { PlanReport } from './report.ts';
import type { Words } from './step-type.ts';
import { typeOf } from './step-types.ts';

/** What a visit does, stored as values because a later release of belay may change the printed wording. */
export type Effects = Record<string, string>;

/** `id` is a plain string, as another release of belay may have written the file. */
type Override = { id: string } & Pick<Finding, 'node' | 'subject'>;

export interface Reviewed {
  cluster: ClusterIdentity;
  visits: { phase: string; node: string; effects: Effects }[];
  /** The downloads' checksums, by URL. */
  checksums: Record<string, string>;
  /** The addons' upgrades, in order. */
  addons?: Effects[];
  /** The blockers that were overridden. */
  ignored: Override[];
  /** The open upgrade that this plan takes over. */
  takesOver?: string;
  /** The workloads whose emptyDir data may be lost. */
  emptyDirs?: string[];
  /** What an older belay saved instead of `emptyDirs`: the pods that its warning listed. */
  emptyDirWarning?: {
    pods: string[];
    /** When the plan was saved, if the warning counted more pods than it listed. */
    countedAtMs?: number;
  };
}

type ReviewedLoss = Pick<Reviewed, 'emptyDirs' | 'emptyDirWarning'>;

/** Pins each hop's release, so a release that appears before the plan runs changes nothing. */
export function withPinnedHops(spec: Spec, { plan }: PlanReport): Spec {
  const hops = plan.nodePlans.flatMap(({ controlPlaneFrom, kubeletTo }) =>
    controlPlaneFrom && kubeletTo !== spec.to ? [kubeletTo] : [],
  );
  const via = [...new Set([...(spec.via ?? []), ...hops])];
  return via.length > 0 ? { ...spec, via } : spec;
}

export function reviewedOf({ plan, checksums = {}, findings, openUpgradeId }: PlanReport): Reviewed {
  return {
    cluster: plan.cluster,
    visits: visitsOf(plan).map(({ phase, node, nodePlan }) => ({
      phase,
      node: node.name,
      effects: effectsOf(nodePlan),
    })),
    checksums,
    addons: addonUpgradesOf(plan).map(effectsOfAddon),
    ignored: findings
      .filter(({ ignored }) => ignored)
      .map(({ id, node, subject }) => ({ id, node, subject })),
    takesOver: openUpgradeId,
    emptyDirs: plan.emptyDirs,
  };
}

function effectsOfAddon({ name, namespace, from, to, method }: AddonUpgrade): Effects {
  const file = method.kind === 'helm' ? method.chart : method.kind === 'manifests' ? method.to : undefined;
  return { name, namespace, from, to, by: method.kind, ...(file && { sha256: file.sha256 }) };
}

export function effectsOf(nodePlan: NodePlan): Effects {
  const { role, kubeletFrom, kubeletTo, controlPlaneFrom, emulates, patches, steps } = nodePlan;
  const effects: Record<string, Words> = {
    kubelet: role !== 'etcd' && `${kubeletFrom} → ${kubeletTo}`,
    controlPlane: controlPlaneFrom && `${controlPlaneFrom} → ${kubeletTo}`,
    emulates,
    patches,
  };
  for (const step of steps) Object.assign(effects, typeOf(step).effects?.(step));
  return Object.fromEntries(
    Object.entries(effects).filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
  );
}

/**
 * Removes from the accepted emptyDir loss what the reviewer could not have seen: later Jobs, which a CronJob names
 * anew, and pods on undrained nodes if the saved plan listed only drained ones. A drain then does not evict them.
 */
export function withReviewedLoss(saved: ReviewedLoss & { spec?: Spec }, report: PlanReport): PlanReport {
  if (!report.emptyDirPods || saved.spec?.drain.deleteEmptyDirData) return report;
  const named = workloadsNamed(saved, report);
  const counts = (pod: Pod): boolean => pod.controller?.kind !== 'Job' || named.has(workloadOf(pod));
  const drained = report.emptyDirPods.drained.filter(counts);
  const undrained = saved.emptyDirs ? report.emptyDirPods.undrained.filter(counts) : [];
  const emptyDirs = workloadsOf([...drained, ...undrained]);
  const isOfLoss = ({ id }: Finding): boolean => id === 'emptydir-data-lost';
  const firstWarning = report.findings.find(isOfLoss);
  return {
    ...report,
    plan: { ...report.plan, emptyDirs },
    emptyDirPods: { drained, undrained },
    findings: report.findings.flatMap((finding) =>
      finding === firstWarning
        ? upgradeLossFindings({ drained, undrained })
        : isOfLoss(finding)
          ? []
          : finding,
    ),
  };
}

/** The CRI-O release that the saved plan chose for this minor. A release that has come out since is ignored. */
export function reviewedCrio({ visits }: Reviewed, series: string): string | undefined {
  return visits
    .map(({ effects }) => /^cri-o \S+ → (\d+\.\d+\.\d+)$/.exec(effects.runtime ?? '')?.[1])
    .find((version) => version?.startsWith(`${series}.`));
}

/** Makes `runtime-jump` a warning: the reviewer saw both runtime versions, and `driftFrom` blocks any others. */
export function withReviewedJumps(report: PlanReport): PlanReport {
  const findings = report.findings.map((finding): Finding =>
    finding.id === 'runtime-jump' ? { ...finding, severity: 'warning' } : finding,
  );
  return { ...report, findings };
}

/** One blocker for each significant difference between the saved plan and the current one. */
export function driftFrom(saved: Reviewed & { spec?: Spec }, report: PlanReport): Finding[] {
  const now = reviewedOf(report);
  const remedy = `make the plan again with belay ${commandOf(saved.spec?.maintenance?.kind ?? 'plan')} --out, and review that`;
  const drift = (message: string, node?: string): Finding => ({
    id: 'plan-outdated',
    severity: 'blocker',
    node,
    message,
    remedy,
  });
  if (saved.cluster.uid !== now.cluster.uid) {
    const message = `the saved plan is for another cluster, whose kube-system has the UID ${saved.cluster.uid}`;
    return [{ ...drift(message), remedy: 'check --kubeconfig, --context and -i' }];
  }

  // A job that is run again finds its work done.
  if (now.visits.length === 0 && now.addons?.length === 0 && now.takesOver === undefined) return [];

  const [before, after] = [
    groupedBy(saved.visits, ({ node }) => node),
    groupedBy(now.visits, ({ node }) => node),
  ];
  const ofNodes = [...new Set([...before.keys(), ...after.keys()])].flatMap((node) => {
    const difference = differenceOf(rejoined(before.get(node)), rejoined(after.get(node)));
    return difference ? [drift(difference, node)] : [];
  });
  // An etcd release that is fetched only for a restore changes no node, so the saved plan may lack it.
  const isForRestore = (url: string): boolean =>
    report.plan.etcd === undefined && url.includes('/etcd-io/etcd/');
  const ofFiles = Object.entries(now.checksums)
    .filter(([url, sha256]) => (saved.checksums[url] ?? (isForRestore(url) && sha256)) !== sha256)
    .map(([url]) => drift(`${url} is not a file that the saved plan had`));
  const keyOf = ({ id, node, subject }: Override): string => [id, node, subject].join(' ');
  const accepted = new Set(saved.ignored.map(keyOf));
  const ofOverrides = now.ignored
    .filter((override) => !accepted.has(keyOf(override)))
    .map(({ id, node, subject = 'this one' }) =>
      drift(`the saved plan overrides ${id}, but not for ${subject}`, node),
    );
  const takesOverAnother = now.takesOver !== undefined && now.takesOver !== saved.takesOver;
  const ofLease = takesOverAnother
    ? [drift(`the saved plan does not take over from ${now.takesOver ?? ''}`)]
    : [];
  const named = workloadsNamed(saved, report);
  const unnamed = (now.emptyDirs ?? []).filter((workload) => !named.has(workload));
  const ofData =
    unnamed.length > 0 && !saved.spec?.drain.deleteEmptyDirData
      ? [drift(`the saved plan does not name the loss of the emptyDir data of ${listSome(unnamed, 10)}`)]
      : [];
  const ofAddons = isSame(saved.addons ?? [], now.addons)
    ? []
    : [drift("the addons' versions, owners, charts or manifests differ from those of the saved plan")];
  return [...ofNodes, ...ofAddons, ...ofFiles, ...ofOverrides, ...ofLease, ...ofData];
}

function workloadsNamed(saved: ReviewedLoss, { emptyDirPods }: PlanReport): Set<string> {
  return new Set(saved.emptyDirs ?? workloadsWarnedOf(saved, emptyDirPods?.drained ?? []));
}

function workloadsWarnedOf({ emptyDirWarning }: ReviewedLoss, pods: Pod[]): string[] {
  const { pods: listed = [], countedAtMs = -Infinity } = emptyDirWarning ?? {};
  // A pod's name is its controller's, with one more part.
  const controllers = listed.map((name) => name.replace(/-[^-]+$/, ''));
  const wasWarnedOf = (pod: Pod): boolean =>
    listed.includes(podName(pod)) ||
    controllers.includes(`${pod.namespace}/${pod.controller?.name ?? ''}`) ||
    (pod.createdAtMs ?? Infinity) < countedAtMs;
  return workloadsOf(pods.filter(wasWarnedOf));
}

/** Merges a node's two visits for comparison, since which nodes get a second visit depends on etcd's leader. */
function rejoined(visits: Reviewed['visits'] = []): Reviewed['visits'] {
  return visits.flatMap((visit, index) => {
    if (visit.phase.startsWith(KUBELETS_PHASE)) return [];
    const next = visits[index + 1];
    const later = next?.phase.startsWith(KUBELETS_PHASE) ? next.effects : {};
    return { ...visit, effects: { ...visit.effects, ...later } };
  });
}

function differenceOf(before: Reviewed['visits'], after: Reviewed['visits']): string | undefined {
  if (before.length === 0) return 'it needs changes, and the saved plan has none for it';
  if (after.length === 0)
    return 'the saved plan changes it, but it has left the cluster or needs nothing now';
  if (before.length !== after.length) return 'the number of visits that it needs differs from the saved plan';
  const changes = before.flatMap(({ effects: was }, index) => {
    const is = after[index]?.effects ?? {};
    const differing = Object.keys({ ...was, ...is }).filter((name) => was[name] !== is[name]);
    return differing.map(
      (name) =>
        `${name} was to be ${was[name] ?? 'left alone'}, and would now be ${is[name] ?? 'left alone'}`,
    );
  });
  return changes.length > 0 ? listSome(changes, 2) : undefined;
}
