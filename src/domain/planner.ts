import { bearsOurCordon } from './allowance.ts';
import { findingsOf } from './checks/index.ts';
import { byName, PlanRows } from './plan-rows.ts';
import type { Phase, Plan, PlanReport, PlanRow, Profile } from './plan.ts';
import { restartStrands } from './runtime.ts';
import type { Spec } from './spec.ts';
import {
  componentVersions,
  isFinished,
  needsKubernetes,
  nodesToVisit,
  runtimeChangeOf,
  type Survey,
  type SurveyedNode,
} from './survey.ts';
import { oldest } from './version.ts';

export function reportOn(survey: Survey): PlanReport {
  return {
    plan: planFor(survey),
    findings: findingsOf(survey),
    finished: survey.nodes.filter((node) => isFinished(node, survey.spec)).map(({ name }) => name),
    openUpgradeId: survey.lease?.upgradeId,
  };
}

function planFor(survey: Survey): Plan {
  const { spec } = survey;
  const nodes = nodesToVisit(survey).sort(visitingOrder);
  const controlPlanes = nodes.filter(({ role }) => role === 'control-plane');
  const workers = nodes.filter(({ role }) => role === 'worker');
  // Only a finished control-plane node shows that `apply` ran to its end: it uploads the new version midway.
  const applied =
    survey.kubeadm?.version === spec.to &&
    survey.nodes.some((node) => node.role === 'control-plane' && !needsKubernetes(node, spec.to));
  const applier = applied ? undefined : controlPlanes.find((node) => needsKubernetes(node, spec.to));

  const rows = new PlanRows();
  const rowFor = (node: SurveyedNode): PlanRow =>
    rows.rowFor(node, {
      ...profileOf(node, spec, node === applier),
      snapshotsEtcd: node === controlPlanes[0],
    });
  const phases: Phase[] = [
    { name: 'control-plane', serial: true, rows: controlPlanes.map(rowFor) },
    { name: 'workers', serial: false, rows: workers.map(rowFor) },
  ];

  const versions = (nodes.length > 0 ? nodes : survey.nodes).flatMap((node) => [
    node.kubeletVersion,
    ...componentVersions(node),
  ]);
  const from = oldest(versions) ?? spec.to ?? '';
  return {
    cluster: survey.cluster,
    purpose: 'upgrade',
    from,
    to: spec.to ?? from,
    runtime: runtimeAim(rows.profiles),
    profiles: rows.profiles,
    phases: phases.filter((phase) => phase.rows.length > 0),
  };
}

/** Nodes that an earlier upgrade left cordoned go first, as they use up the allowance until they are done. */
function visitingOrder(a: SurveyedNode, b: SurveyedNode): number {
  return Number(bearsOurCordon(b)) - Number(bearsOurCordon(a)) || byName(a, b);
}

function profileOf(node: SurveyedNode, spec: Spec, applies: boolean): Omit<Profile, 'snapshotsEtcd'> {
  const { host, role, kubeletVersion } = node;
  const to = needsKubernetes(node, spec.to) ? spec.to : undefined;
  const strands = host && restartStrands(host.runtime.name, host.setup, host.runtime.versionOnDisk);
  return {
    role,
    arch: host?.facts.arch ?? 'unknown',
    programs: to ? (host?.facts.programs ?? []) : [],
    kubeletFrom: kubeletVersion,
    kubeletTo: to ?? kubeletVersion,
    controlPlaneFrom: to && oldest(componentVersions(node)),
    kubeadm: to === undefined ? undefined : applies ? 'apply' : 'node',
    runtime: runtimeChangeOf(node, spec),
    staleRuntime: host?.runtime.stale ? (strands ? 'recreate-pods' : 'restart-runtime') : undefined,
    reboots: spec.reboot === 'always',
  };
}

function runtimeAim(profiles: Profile[]): string | undefined {
  const aims = profiles.flatMap(({ runtime }) => {
    if (!runtime) return [];
    const { name, to, ociFrom, ociTo, ociVersion } = runtime;
    const oci = ociTo === ociFrom && !ociVersion ? [] : ['with', ociTo, ...(ociVersion ? [ociVersion] : [])];
    return [name, to, ...oci].join(' ');
  });
  return [...new Set(aims)].slice(0, 2).join(', ') || undefined;
}
