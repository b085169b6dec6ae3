import { findingsOf } from '../../checks/index.ts';
import { orNone } from '../../checks/not-run.ts';
import { plannedNodeOf } from '../../checks/planned-node.ts';
import { podsLosingData } from '../../checks/pods.ts';
import { keptEditsOf } from '../../distributions/kubeadm/hand-edits.ts';
import { KUBELETS_PHASE, withServersFirst } from '../../distributions/kubeadm/servers-first.ts';
import { withInventoryLines } from '../../distributions/kubespray/inventory-lines.ts';
import { clusterYmlLines } from '../../distributions/rke1/cluster-yml.ts';
import { workloadsOf } from '../../drain/empty-dirs.ts';
import {
  etcdTargetOf,
  isRestorable,
  backupHostsOf,
  memberHostsOf,
  membersToUpgrade,
} from '../../etcd/hosts.ts';
import {
  componentVersions,
  isFinished,
  isPlainlyFinished,
  needsKubernetes,
  nodesToVisit,
  type ClusterState,
  type InspectedNode,
} from '../../facts/cluster-state.ts';
import type { NodeRef } from '../../facts/cluster.ts';
import { forecastOf } from '../../plan/forecast.ts';
import { bareProfile, type Phase, type Plan, type Profile } from '../../plan/plan.ts';
import type { PlanReport } from '../../plan/report.ts';
import { byName, PlanRows } from '../../plan/rows.ts';
import { chainsAmong } from '../../rollout/budgets.ts';
import { bearsOurCordon } from '../../rollout/max-unavailable.ts';
import { canariesAmong, inRolloutOrder, kindOf, limitsAmong, poolsOf } from '../../rollout/pools.ts';
import { isOlder, oldest, seriesOf } from '../../version.ts';
import { isTooFarBehind, stagingGroupsOf, type StagingGroup } from './hops.ts';
import { newestOf } from './new-nodes.ts';
import { afterVisit, profileOf } from './node-profile.ts';

/** A phase whose rows do not share their profiles yet. */
interface Draft extends Omit<Phase, 'rows'> {
  visits: { node: NodeRef; profile: Profile }[];
}

export function reportOn(state: ClusterState): PlanReport {
  const members = new Set(membersToUpgrade(state).map(({ name }) => name));
  const emptyDirPods = podsLosingData(state);
  const plan = {
    ...withClusterYml(withInventoryLines(planFor(state), state), state),
    emptyDirs: workloadsOf([...emptyDirPods.drained, ...emptyDirPods.undrained]),
  };
  const findings = findingsOf(state, plan);
  const ignored = [...new Set(findings.filter((finding) => finding.ignored).map(({ id }) => id))];
  return {
    plan: ignored.length > 0 ? { ...plan, ignored } : plan,
    findings,
    forecast: forecastOf(plan, state),
    emptyDirPods,
    checksums: state.checksums && Object.fromEntries(state.checksums),
    finished: state.nodes
      .filter((node) => isFinished(node, state) && !members.has(node.name))
      // Nobody has looked at the runtime of a node that is left out.
      .filter((node) => !node.isLeftOut || node.host !== undefined || isPlainlyFinished(node, state.spec))
      .map(({ name }) => name),
    openUpgradeId: state.lease?.upgradeId,
  };
}

function withClusterYml(plan: Plan, { rke }: ClusterState): Plan {
  if (!rke?.release) return plan;
  const inventoryLines = clusterYmlLines(rke.release, plan.to, rke.settings);
  return { ...plan, phases: plan.phases.map((phase) => ({ ...phase, inventoryLines })) };
}

function planFor(state: ClusterState): Plan {
  const { spec } = state;
  const drafts = [etcdPhase(state), ...nodePhases(state)].filter(({ visits }) => visits.length > 0);
  if (spec.etcd?.snapshot !== false) addSnapshots(drafts, state);
  const rows = new PlanRows();
  const inspected = new Map(state.nodes.map((node) => [node.name, node]));
  const phases = drafts.map(({ visits, ...phase }) => ({
    ...phase,
    rows: visits.map(({ node, profile }) =>
      rows.rowFor(node, withKeptEdits(profile, inspected.get(node.name), state)),
    ),
  }));

  const nodes = nodesToVisit(state);
  const versions = (nodes.length > 0 ? nodes : state.nodes).flatMap((node) => [
    node.kubeletVersion,
    ...componentVersions(node),
  ]);
  const from = oldest(versions) ?? spec.to ?? '';
  return {
    cluster: state.cluster,
    purpose: 'upgrade',
    from,
    to: spec.to ?? from,
    runtime: runtimeTarget(rows.profiles),
    image: rows.profiles.some(({ image }) => image) || undefined,
    etcd: rows.profiles.find(({ etcd }) => etcd)?.etcd?.to,
    profiles: rows.profiles,
    phases,
    mindsBudgets: orNone(state.preflight?.budgets).length > 0 || undefined,
    newestNodeAtMs: newestOf(state.nodes),
    inherited: state.lease && inheritedIn(state, nodes),
  };
}

function inheritedIn(state: ClusterState, visited: InspectedNode[]): Plan['inherited'] {
  const own = new Set(visited);
  return state.nodes
    .filter(
      (node) => node.os === 'linux' && !own.has(node) && (node.isAvoided === true || isFinished(node, state)),
    )
    .map(({ name, address }) => [name, address]);
}

function withKeptEdits(profile: Profile, node: InspectedNode | undefined, state: ClusterState): Profile {
  const planned = node && plannedNodeOf(node, profile, state);
  const keeps = planned ? keptEditsOf(planned) : [];
  return keeps.length > 0 ? { ...profile, keeps } : profile;
}

function etcdPhase(state: ClusterState): Draft {
  const to = etcdTargetOf(state) ?? '';
  const image = state.rke?.release?.images.etcd;
  const hosts = membersToUpgrade(state).sort(
    (a, b) => Number(a.member.isLeader) - Number(b.member.isLeader) || byName(a, b),
  );
  const visits = hosts.map(({ name, address, facts, member }) => {
    const kubelet = state.nodes.find((node) => node.name === name)?.kubeletVersion ?? '';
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
function nodePhases(state: ClusterState): Draft[] {
  const stagingGroups = stagingGroupsOf(state);
  const drafts: Draft[][] = [];
  let expected = state;
  let hasHopped = false;
  for (const stagingGroup of stagingGroups) {
    const phases = phasesOf(stagingGroup, expected);
    const [first] = phases;
    if (!first) continue;
    first.awaitsResume = (hasHopped && state.spec.betweenHops !== 'continue') || undefined;
    hasHopped = !stagingGroup.catchesUp;
    drafts.push(phases);
    expected = after(stagingGroup, phases, expected);
  }
  if (drafts.length < 2) return drafts.flat();
  return drafts.flatMap((phases, leg) =>
    phases.map((phase) => {
      const series = seriesOf(phase.visits[0]?.profile.kubeletTo ?? '');
      return { ...phase, leg, name: `${phase.name}-${series}` };
    }),
  );
}

function phasesOf(stagingGroup: StagingGroup, state: ClusterState): Draft[] {
  // What was asked of the runtime was chosen for the last version. So was a reboot.
  const { spec: asked } = state;
  const reboot = asked.reboot === 'always' ? 'if-needed' : asked.reboot;
  const spec = stagingGroup.next
    ? { ...asked, to: stagingGroup.version, runtime: { source: asked.runtime.source }, reboot }
    : asked;
  const members = new Map(memberHostsOf(state).map(({ name, member }) => [name, member]));
  const leads = ({ name }: InspectedNode): number => Number(members.get(name)?.isLeader ?? false);
  // Nodes that an earlier upgrade left cordoned go first, as they use up maxUnavailable until they are done.
  const nodes = nodesToVisit({ ...state, spec })
    .filter((node) => isDue(node, stagingGroup))
    .sort(
      (a, b) => Number(bearsOurCordon(b)) - Number(bearsOurCordon(a)) || leads(a) - leads(b) || byName(a, b),
    );

  const controlPlanes = nodes.filter(({ role }) => role === 'control-plane');
  const moving = controlPlanes.filter((node) => needsKubernetes(node, spec.to));
  // Only a finished control-plane node shows that `apply` ran to its end: it uploads the new version midway.
  const applied =
    state.kubeadm?.version === spec.to &&
    state.nodes.some((node) => node.role === 'control-plane' && !needsKubernetes(node, spec.to));
  const etcdHeir = members.get(controlPlanes.at(-1)?.name ?? '')?.id;

  const workers = nodes.filter(({ role }) => role === 'worker');
  const pools = poolsOf(
    workers.filter(({ name }) => !members.has(name)),
    spec,
  );
  const canaries = canariesAmong(pools.flat());
  const limitsOf = limitsAmong(state.nodes, spec);
  const chains = chainsAmong(
    workers.map(({ name }) => name),
    state.pods,
    orNone(state.preflight?.budgets),
    spec.maxUnavailable,
  );

  const visit = (node: InspectedNode): { node: InspectedNode; profile: Profile } => {
    const position = {
      applies: !applied && node === moving[0],
      endsControlPlane: node === moving.at(-1),
      hasMember: members.has(node.name),
    };
    const profile = profileOf(node, { ...state, spec }, position);
    const limits = limitsOf(node);
    const positionOf = {
      ...(restartsEtcd(profile) && { etcdHeir }),
      ...(node.role === 'worker' && !position.hasMember && { kind: kindOf(node) }),
      ...(canaries.has(node) && { isCanary: true }),
      ...(limits.length > 0 && { limits }),
    };
    return { node, profile: { ...profile, ...positionOf } };
  };
  const [servers, kubelets] = withServersFirst(controlPlanes.map(visit), state);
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
      visits: inRolloutOrder(pool, canaries, (node) => [limitsOf(node), chains.get(node.name)]).map(visit),
    })),
  ].filter(({ visits }) => visits.length > 0);
}

function restartsEtcd({ etcdLayout, runtime }: Profile): boolean {
  return etcdLayout === 'static-pod' || (etcdLayout === 'container' && runtime !== undefined);
}

/** A worker waits until the next hop would leave it too far behind, and so is drained as seldom as can be. */
function isDue(node: InspectedNode, { version, next, catchesUp }: StagingGroup): boolean {
  if (version === undefined || next === undefined) return true;
  if (isTooFarBehind(node.kubeletVersion, next)) return true;
  if (catchesUp || node.role === 'worker') return false;
  return (
    bearsOurCordon(node) || [node.kubeletVersion, ...componentVersions(node)].some((v) => isOlder(v, version))
  );
}

function after({ version, catchesUp }: StagingGroup, phases: Draft[], state: ClusterState): ClusterState {
  const profiles = new Map(phases.flatMap(({ visits }) => visits.map((v) => [v.node.name, v.profile])));
  return {
    ...state,
    kubeadm: state.kubeadm && version && !catchesUp ? { ...state.kubeadm, version } : state.kubeadm,
    nodes: state.nodes.map((node) => {
      const profile = profiles.get(node.name);
      return profile ? afterVisit(node, profile) : node;
    }),
  };
}

/** Before the first change that each leg makes to etcd or the control plane. */
function addSnapshots(drafts: Draft[], state: ClusterState): void {
  const covered = new Set<number>();
  for (const { leg = 0, visits } of drafts) {
    const [first] = visits;
    if (!first || first.profile.role === 'worker' || covered.has(leg)) continue;
    covered.add(leg);
    const restorePoint = {
      cluster: state.cluster,
      keepers: backupHostsOf(state),
      snapshotOnly: !isRestorable(state) || undefined,
    };
    first.profile = { ...first.profile, snapshotsEtcd: true, restorePoint };
  }
}

function runtimeTarget(profiles: Profile[]): string | undefined {
  const finalVersion = profiles.at(-1)?.kubeletTo;
  const targets = profiles.flatMap(({ runtime, kubeadm, kubeletTo }) => {
    if (!runtime || (kubeadm && kubeletTo !== finalVersion)) return [];
    const { name, to, ociFrom, ociTo, ociVersion } = runtime;
    const oci = ociTo === ociFrom && !ociVersion ? [] : ['with', ociTo, ...(ociVersion ? [ociVersion] : [])];
    return [name, to, ...oci].join(' ');
  });
  return [...new Set(targets)].slice(0, 2).join(', ') || undefined;
}
