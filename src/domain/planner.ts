import { bearsOurCordon } from './allowance.ts';
import { findingsOf } from './checks/index.ts';
import { podsLosingData } from './checks/pods.ts';
import { chainsAmong } from './company.ts';
import { workloadsOf } from './empty-dirs.ts';
import { etcdTargetOf, isRestorable, keepersOf, memberHostsOf, membersToUpgrade } from './etcd-survey.ts';
import { forecastOf } from './forecast.ts';
import { keptEditsOf } from './hand-edits.ts';
import { isTooFarBehind, legsOf, type Leg } from './hops.ts';
import { withInventoryLines } from './kubespray.ts';
import { newestOf } from './newcomers.ts';
import { afterVisit, profileOf } from './node-profile.ts';
import { byName, PlanRows } from './plan-rows.ts';
import { bareProfile, type Phase, type Plan, type Profile } from './plan.ts';
import { canariesAmong, inTurn, kindOf, limitsAmong, poolsOf } from './pools.ts';
import { prospectOf } from './prospect.ts';
import { clusterYmlLines } from './rke/cluster-yml.ts';
import { KUBELETS_PHASE, withServersFirst } from './servers-first.ts';
import {
  componentVersions,
  isFinished,
  isPlainlyFinished,
  needsKubernetes,
  nodesToVisit,
  type Survey,
  type SurveyedNode,
} from './survey.ts';
import { isOlder, oldest, seriesOf } from './version.ts';
import type { NodeRef } from './cluster.ts';
import type { PlanReport } from './plan/report.ts';
import { orNone } from './checks/not-run.ts';

/** A phase whose rows do not share their profiles yet. */
interface Draft extends Omit<Phase, 'rows'> {
  visits: { node: NodeRef; profile: Profile }[];
}

export function reportOn(survey: Survey): PlanReport {
  const members = new Set(membersToUpgrade(survey).map(({ name }) => name));
  const emptyDirPods = podsLosingData(survey);
  const plan = {
    ...withClusterYml(withInventoryLines(planFor(survey), survey), survey),
    emptyDirs: workloadsOf([...emptyDirPods.drained, ...emptyDirPods.undrained]),
  };
  const findings = findingsOf(survey, plan);
  const ignored = [...new Set(findings.filter((finding) => finding.ignored).map(({ id }) => id))];
  return {
    plan: ignored.length > 0 ? { ...plan, ignored } : plan,
    findings,
    forecast: forecastOf(plan, survey),
    emptyDirPods,
    checksums: survey.checksums && Object.fromEntries(survey.checksums),
    finished: survey.nodes
      .filter((node) => isFinished(node, survey) && !members.has(node.name))
      // Nobody has looked at the runtime of a node that is left out.
      .filter((node) => !node.isLeftOut || node.host !== undefined || isPlainlyFinished(node, survey.spec))
      .map(({ name }) => name),
    openUpgradeId: survey.lease?.upgradeId,
  };
}

function withClusterYml(plan: Plan, { rke }: Survey): Plan {
  if (!rke?.release) return plan;
  const inventoryLines = clusterYmlLines(rke.release, plan.to, rke.settings);
  return { ...plan, phases: plan.phases.map((phase) => ({ ...phase, inventoryLines })) };
}

function planFor(survey: Survey): Plan {
  const { spec } = survey;
  const drafts = [etcdPhase(survey), ...nodePhases(survey)].filter(({ visits }) => visits.length > 0);
  if (spec.etcd?.snapshot !== false) addSnapshots(drafts, survey);
  const rows = new PlanRows();
  const surveyed = new Map(survey.nodes.map((node) => [node.name, node]));
  const phases = drafts.map(({ visits, ...phase }) => ({
    ...phase,
    rows: visits.map(({ node, profile }) =>
      rows.rowFor(node, withKeptEdits(profile, surveyed.get(node.name), survey)),
    ),
  }));

  const nodes = nodesToVisit(survey);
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
    image: rows.profiles.some(({ image }) => image) || undefined,
    etcd: rows.profiles.find(({ etcd }) => etcd)?.etcd?.to,
    profiles: rows.profiles,
    phases,
    mindsBudgets: orNone(survey.seen?.budgets).length > 0 || undefined,
    newestNodeAtMs: newestOf(survey.nodes),
    inherited: survey.lease && inheritedIn(survey, nodes),
  };
}

function inheritedIn(survey: Survey, visited: SurveyedNode[]): Plan['inherited'] {
  const own = new Set(visited);
  return survey.nodes
    .filter(
      (node) =>
        node.os === 'linux' && !own.has(node) && (node.isAvoided === true || isFinished(node, survey)),
    )
    .map(({ name, address }) => [name, address]);
}

function withKeptEdits(profile: Profile, node: SurveyedNode | undefined, survey: Survey): Profile {
  const prospect = node && prospectOf(node, profile, survey);
  const keeps = prospect ? keptEditsOf(prospect) : [];
  return keeps.length > 0 ? { ...profile, keeps } : profile;
}

function etcdPhase(survey: Survey): Draft {
  const to = etcdTargetOf(survey) ?? '';
  const image = survey.rke?.release?.images.etcd;
  const hosts = membersToUpgrade(survey).sort(
    (a, b) => Number(a.member.isLeader) - Number(b.member.isLeader) || byName(a, b),
  );
  const visits = hosts.map(({ name, address, facts, member }) => {
    const kubelet = survey.nodes.find((node) => node.name === name)?.kubeletVersion ?? '';
    const profile: Profile = {
      ...bareProfile('etcd', facts.arch, kubelet),
      etcd: { from: member.version ?? 'unknown', to, memberId: member.id, image },
      etcdHeir: hosts.at(-1)?.member.id,
    };
    return { node: { name, address }, profile };
  });
  return { name: 'etcd', serial: true, visits };
}

/** Plans each leg from the cluster as the one before will leave it. */
function nodePhases(survey: Survey): Draft[] {
  const legs = legsOf(survey);
  const drafts: Draft[][] = [];
  let expected = survey;
  let hasHopped = false;
  for (const leg of legs) {
    const phases = phasesOf(leg, expected);
    const [first] = phases;
    if (!first) continue;
    first.awaitsResume = (hasHopped && survey.spec.betweenHops !== 'continue') || undefined;
    hasHopped = !leg.catchesUp;
    drafts.push(phases);
    expected = after(leg, phases, expected);
  }
  if (drafts.length < 2) return drafts.flat();
  return drafts.flatMap((phases, leg) =>
    phases.map((phase) => {
      const series = seriesOf(phase.visits[0]?.profile.kubeletTo ?? '');
      return { ...phase, leg, name: `${phase.name}-${series}` };
    }),
  );
}

function phasesOf(leg: Leg, survey: Survey): Draft[] {
  // What was asked of the runtime was chosen for the last version. So was a reboot.
  const { spec: asked } = survey;
  const reboot = asked.reboot === 'always' ? 'if-needed' : asked.reboot;
  const spec = leg.next
    ? { ...asked, to: leg.version, runtime: { source: asked.runtime.source }, reboot }
    : asked;
  const members = new Map(memberHostsOf(survey).map(({ name, member }) => [name, member]));
  const leads = ({ name }: SurveyedNode): number => Number(members.get(name)?.isLeader ?? false);
  // Nodes that an earlier upgrade left cordoned go first, as they use up the allowance until they are done.
  const nodes = nodesToVisit({ ...survey, spec })
    .filter((node) => isDue(node, leg))
    .sort(
      (a, b) => Number(bearsOurCordon(b)) - Number(bearsOurCordon(a)) || leads(a) - leads(b) || byName(a, b),
    );

  const controlPlanes = nodes.filter(({ role }) => role === 'control-plane');
  const moving = controlPlanes.filter((node) => needsKubernetes(node, spec.to));
  // Only a finished control-plane node shows that `apply` ran to its end: it uploads the new version midway.
  const applied =
    survey.kubeadm?.version === spec.to &&
    survey.nodes.some((node) => node.role === 'control-plane' && !needsKubernetes(node, spec.to));
  const etcdHeir = members.get(controlPlanes.at(-1)?.name ?? '')?.id;

  const workers = nodes.filter(({ role }) => role === 'worker');
  const pools = poolsOf(
    workers.filter(({ name }) => !members.has(name)),
    spec,
  );
  const canaries = canariesAmong(pools.flat());
  const limitsOf = limitsAmong(survey.nodes, spec);
  const chains = chainsAmong(
    workers.map(({ name }) => name),
    survey.pods,
    orNone(survey.seen?.budgets),
    spec.maxUnavailable,
  );

  const visit = (node: SurveyedNode): { node: SurveyedNode; profile: Profile } => {
    const turn = {
      applies: !applied && node === moving[0],
      endsControlPlane: node === moving.at(-1),
      hasMember: members.has(node.name),
    };
    const profile = profileOf(node, { ...survey, spec }, turn);
    const limits = limitsOf(node);
    const turnOf = {
      ...(restartsEtcd(profile) && { etcdHeir }),
      ...(node.role === 'worker' && !turn.hasMember && { kind: kindOf(node) }),
      ...(canaries.has(node) && { isCanary: true }),
      ...(limits.length > 0 && { limits }),
    };
    return { node, profile: { ...profile, ...turnOf } };
  };
  const [servers, kubelets] = withServersFirst(controlPlanes.map(visit), survey);
  return [
    { name: 'control-plane', serial: true, visits: servers },
    { name: KUBELETS_PHASE, serial: true, visits: kubelets },
    {
      name: 'etcd-workers',
      serial: true,
      visits: workers.filter(({ name }) => members.has(name)).map(visit),
    },
    ...pools.map((pool, index) => ({
      name: pools.length > 1 ? `workers-${index + 1}` : 'workers',
      serial: false,
      visits: inTurn(pool, canaries, (node) => [limitsOf(node), chains.get(node.name)]).map(visit),
    })),
  ].filter(({ visits }) => visits.length > 0);
}

function restartsEtcd({ etcdLayout, runtime }: Profile): boolean {
  return etcdLayout === 'static-pod' || (etcdLayout === 'container' && runtime !== undefined);
}

/** A worker waits until the next hop would leave it too far behind, and so is drained as seldom as can be. */
function isDue(node: SurveyedNode, { version, next, catchesUp }: Leg): boolean {
  if (version === undefined || next === undefined) return true;
  if (isTooFarBehind(node.kubeletVersion, next)) return true;
  if (catchesUp || node.role === 'worker') return false;
  return (
    bearsOurCordon(node) || [node.kubeletVersion, ...componentVersions(node)].some((v) => isOlder(v, version))
  );
}

function after({ version, catchesUp }: Leg, phases: Draft[], survey: Survey): Survey {
  const profiles = new Map(phases.flatMap(({ visits }) => visits.map((v) => [v.node.name, v.profile])));
  return {
    ...survey,
    kubeadm: survey.kubeadm && version && !catchesUp ? { ...survey.kubeadm, version } : survey.kubeadm,
    nodes: survey.nodes.map((node) => {
      const profile = profiles.get(node.name);
      return profile ? afterVisit(node, profile) : node;
    }),
  };
}

/** Before the first change that each leg makes to etcd or the control plane. */
function addSnapshots(drafts: Draft[], survey: Survey): void {
  const covered = new Set<number>();
  for (const { leg = 0, visits } of drafts) {
    const [first] = visits;
    if (!first || first.profile.role === 'worker' || covered.has(leg)) continue;
    covered.add(leg);
    const restorePoint = {
      cluster: survey.cluster,
      keepers: keepersOf(survey),
      snapshotOnly: !isRestorable(survey) || undefined,
    };
    first.profile = { ...first.profile, snapshotsEtcd: true, restorePoint };
  }
}

function runtimeAim(profiles: Profile[]): string | undefined {
  const finalVersion = profiles.at(-1)?.kubeletTo;
  const aims = profiles.flatMap(({ runtime, kubeadm, kubeletTo }) => {
    if (!runtime || (kubeadm && kubeletTo !== finalVersion)) return [];
    const { name, to, ociFrom, ociTo, ociVersion } = runtime;
    const oci = ociTo === ociFrom && !ociVersion ? [] : ['with', ociTo, ...(ociVersion ? [ociVersion] : [])];
    return [name, to, ...oci].join(' ');
  });
  return [...new Set(aims)].slice(0, 2).join(', ') || undefined;
}
