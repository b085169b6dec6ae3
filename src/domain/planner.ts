import { bearsOurCordon } from './allowance.ts';
import { findingsOf } from './checks/index.ts';
import type { Phase, Plan, PlanReport, PlanRow, Profile } from './plan.ts';
import { componentVersions, isFinished, nodesToVisit, type Survey, type SurveyedNode } from './survey.ts';
import { oldest } from './version.ts';

export function reportOn(survey: Survey): PlanReport {
  return {
    plan: planFor(survey),
    findings: findingsOf(survey),
    finished: survey.nodes.filter((node) => isFinished(node, survey.spec.to)).map(({ name }) => name),
    openUpgradeId: survey.lease?.upgradeId,
  };
}

function planFor(survey: Survey): Plan {
  const { to } = survey.spec;
  const nodes = nodesToVisit(survey).sort(visitingOrder);
  const controlPlanes = nodes.filter(({ role }) => role === 'control-plane');
  const workers = nodes.filter(({ role }) => role === 'worker');
  // Only a finished control-plane node shows that `apply` ran to its end: it uploads the new version midway.
  const applied =
    survey.kubeadm?.version === to &&
    survey.nodes.some((node) => node.role === 'control-plane' && isFinished(node, to));

  const profiles: Profile[] = [];
  const indexByContent = new Map<string, number>();
  const rowFor = (node: SurveyedNode): PlanRow => {
    const profile = profileOf(node, node === controlPlanes[0], applied);
    const content = JSON.stringify(profile);
    const index = indexByContent.get(content) ?? profiles.push(profile) - 1;
    indexByContent.set(content, index);
    return [node.name, node.address, index];
  };
  const phases: Phase[] = [
    { name: 'control-plane', serial: true, rows: controlPlanes.map(rowFor) },
    { name: 'workers', serial: false, rows: workers.map(rowFor) },
  ];

  return {
    cluster: survey.cluster,
    from: oldest(nodes.flatMap((node) => [node.kubeletVersion, ...componentVersions(node)])) ?? to,
    to,
    profiles,
    phases: phases.filter(({ rows }) => rows.length > 0),
  };
}

const byName = new Intl.Collator('en', { numeric: true });

/** Nodes that an earlier upgrade left cordoned go first, as they use up the allowance until they are done. */
function visitingOrder(a: SurveyedNode, b: SurveyedNode): number {
  return Number(bearsOurCordon(b)) - Number(bearsOurCordon(a)) || byName.compare(a.name, b.name);
}

function profileOf(node: SurveyedNode, firstControlPlane: boolean, applied: boolean): Profile {
  return {
    role: node.role,
    arch: node.host?.facts.arch ?? 'unknown',
    programs: node.host?.facts.programs ?? [],
    kubeletFrom: node.kubeletVersion,
    controlPlaneFrom: oldest(componentVersions(node)),
    kubeadm: firstControlPlane && !applied ? 'apply' : 'node',
    snapshotsEtcd: firstControlPlane,
    restartsRuntime: node.host?.runtime.stale ?? false,
  };
}
