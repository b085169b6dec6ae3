import { isStacked, membersOf } from '../etcd/hosts.ts';
import { membersProblem } from '../etcd/members.ts';
import type { ClusterState, InspectedNode } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { nodesToVisit } from '../operations/upgrade/nodes-to-visit.ts';
import type { Plan } from '../plan/plan.ts';
import { blocker } from './blocker.ts';
import { checkLayoutOf } from './layout.ts';

/** Temporal takes a payload of 2 MiB, which also holds the settings. */
const LARGEST_PLAN_BYTES = 1.5 * 2 ** 20;

export function checkMaintenance(state: ClusterState, plan: Plan): Finding[] {
  const { spec, nodes } = state;
  const { maintenance } = spec;
  const chosen = nodes.filter(({ host, error, isLeftOut }) => host && !error && !isLeftOut);
  return [
    ...nodesToVisit(state).flatMap((node) => checkLayoutOf(node, 'repair')),
    ...(maintenance?.kind === 'patch' ? chosen.flatMap((node) => checkUpdates(node, maintenance)) : []),
    ...chosen.flatMap(checkKeptBack),
    ...checkHostEtcd(state),
    ...checkNotVisited(state),
    ...checkSize(plan),
  ];
}

function checkUpdates(
  { name, host }: InspectedNode,
  { securityOnly }: { securityOnly?: boolean },
): Finding[] {
  const available = host?.pending?.available;
  if (!available) {
    const remedy = `leave it out with --limit '!${name}', and update it with belay run`;
    return [blocker('patch-unsupported', 'neither apt nor dnf can change its system', remedy, name)];
  }
  const { manager, unread, knowsSecurity } = available;
  if (unread.length > 0) {
    const message = `${manager} cannot read a repository, so updates may be missing from the plan`;
    return [{ ...blocker('repository-unreadable', message, 'repair or remove it', name), seen: unread }];
  }
  if (!securityOnly || knowsSecurity) return [];
  const message = `no repository of its ${manager} tells security updates from others`;
  return [blocker('security-updates-unknown', message, 'add one, or leave --security-only out', name)];
}

function checkKeptBack({ name: node, host }: InspectedNode): Finding[] {
  const keptBack = host?.pending?.available?.keptBack ?? [];
  if (keptBack.length === 0) return [];
  const message = `apt keeps back the update of ${listSome(keptBack)}, so belay does not install it`;
  const remedy =
    'see what it would remove or needs, with apt-get --simulate install PACKAGE, and install it with belay run';
  return [{ id: 'updates-kept-back', severity: 'warning', node, message, remedy }];
}

/** An unhealthy stacked member is reported by the checks of its node. */
function checkHostEtcd(state: ClusterState): Finding[] {
  const stopsMember = nodesToVisit(state).some(({ host }) => host?.etcd);
  const unwell = stopsMember && !isStacked(state) && membersProblem(membersOf(state));
  return unwell ? [blocker('etcd-unhealthy', unwell.message, unwell.remedy ?? '')] : [];
}

function checkNotVisited({ spec, nodes, etcdMachines = [] }: ClusterState): Finding[] {
  const isOfCertificates = nodes.some(({ host }) => host?.pending?.certificates) && !spec.limit;
  const names = [...nodes.filter(({ os }) => os !== 'linux'), ...(isOfCertificates ? [] : etcdMachines)].map(
    ({ name }) => name,
  );
  if (names.length === 0) return [];
  const message = `belay visits only Linux Nodes, and so not ${listSome(names)}`;
  return [{ id: 'hosts-not-visited', severity: 'warning', message, remedy: 'do the same there by hand' }];
}

function checkSize(plan: Plan): Finding[] {
  if (JSON.stringify(plan).length <= LARGEST_PLAN_BYTES) return [];
  const message = "the nodes' lists of updates differ too much to fit into one plan";
  return [blocker('plan-too-large', message, 'take a part of the cluster at a time, with --limit')];
}
