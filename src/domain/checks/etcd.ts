import { bundledEtcdOf } from '../distributions/index.ts';

import {
  isRestorable,
  isStacked,
  leastEtcdFor,
  memberHostsOf,
  membersOf,
  membersWithoutRestorer,
  memberVersionsOf,
} from '../etcd/hosts.ts';
import { membersProblem } from '../etcd/members.ts';
import { knowsExperimentalFlags, patchNeededBefore, skipsMinor } from '../etcd/versions.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { etcdTargetOf, membersToUpgrade } from '../operations/etcd-upgrade/planner.ts';
import { nodesToVisit } from '../operations/upgrade/nodes-to-visit.ts';
import { isOlder, majorOf, minorOf, newest, oldest, sameMinor } from '../version.ts';
import { blocker } from './blocker.ts';

/** Later patches of kubeadm 1.34 require this etcd for a new cluster, but not for an upgrade. */
const ADVISED_FROM_1_34 = '3.5.24';

const LIST_THEM = "give -i an inventory whose etcd group lists every member's machine";

export function checkEtcd(state: ClusterState): Finding[] {
  if (isStacked(state) && state.spec.etcd?.version) {
    const remedy =
      "leave --etcd-version out; to choose its image, set etcd.local.imageTag in kubeadm's ConfigMap";
    return [blocker('etcd-not-on-hosts', 'etcd runs as static pods, which kubeadm upgrades', remedy)];
  }
  const bundled = bundledEtcdOf(state);
  if (bundled && state.spec.etcd?.version) {
    const remedy = `leave --etcd-version out; to choose its image, set ${bundled.imageSetting}`;
    return [blocker('etcd-not-on-hosts', `etcd runs in ${bundled.runsIn}, and follows its version`, remedy)];
  }
  const members = membersOf(state);
  const to = etcdTargetOf(state);
  const moves = to !== undefined && members.some(({ version }) => version !== to);
  if (!moves && !nodesToVisit(state).some(({ role }) => role === 'control-plane')) return [];

  const unwell = membersProblem(members);
  // An unhealthy stacked member is reported by the checks of its node instead.
  if (unwell && !isStacked(state)) return [blocker('etcd-unhealthy', unwell.message, unwell.remedy ?? '')];
  return [
    ...checkSnapshot(state),
    ...checkRestorers(state),
    ...(moves ? checkMove(state, to) : checkAge(state)),
  ];
}

function checkSnapshot(state: ClusterState): Finding[] {
  const warning = (message: string, remedy: string): Finding[] => [
    { id: 'no-restore-point', severity: 'warning', message, remedy },
  ];
  if (state.spec.etcd?.snapshot === false) {
    return warning('no etcd snapshot is taken, as belay.yaml asks', 'take one yourself before you confirm');
  }
  const away = membersAway(state);
  if (!isRestorable(state) && memberHostsOf(state).length > 0) {
    const message = 'belay takes an etcd snapshot, but belay restore cannot bring this kind of cluster back';
    const command = bundledEtcdOf(state)?.snapshotCommand;
    const remedy = command ? `run ${command} too` : 'know how you would restore it by hand';
    return warning(message, remedy);
  }
  if (isStacked(state) || away.length === 0) return [];
  const message = `belay cannot find the machine that runs etcd at ${listSome(away)}`;
  if (memberHostsOf(state).length > 0)
    return warning(`${message}, so belay restore would not work`, LIST_THEM);
  const remedy = `${LIST_THEM}; or take a snapshot yourself, and set etcd.snapshot: false`;
  return [blocker('etcd-hosts-unknown', `${message}, so it cannot take a snapshot`, remedy)];
}

function checkRestorers(state: ClusterState): Finding[] {
  return membersWithoutRestorer(state).flatMap(({ name: node, facts, version }): Finding[] => {
    const error = state.restorerErrors?.get(node);
    if (!error) return [];
    const message = `its etcd ${version} has no etcdutl, which belay restore needs, and that release cannot be fetched`;
    const remedy = `put it into the mirror: belay fetch --etcd-version ${version} --arch ${facts.arch} --mirror FOLDER`;
    return [{ id: 'no-restore-point', severity: 'warning', node, message, seen: [error.message], remedy }];
  });
}

function checkAge(state: ClusterState): Finding[] {
  const { to } = state.spec;
  const running = oldest(memberVersionsOf(state));
  if (!to || !running || isStacked(state) || bundledEtcdOf(state)) return [];
  const advised = minorOf(to) >= 34 ? ADVISED_FROM_1_34 : leastEtcdFor(to);
  if (!isOlder(running, advised)) return [];
  const message = `etcd stays on ${running}, and kubeadm advises ${advised} or later for Kubernetes ${to}`;
  return [{ id: 'etcd-behind', severity: 'warning', message, remedy: 'add --etcd-version to move it' }];
}

function checkMove(state: ClusterState, to: string): Finding[] {
  const versions = memberVersionsOf(state);
  const [from = to, latest = to] = [oldest(versions), newest(versions)];
  const away = membersAway(state);
  const reachesSix = minorOf(from) === 5 && minorOf(to) === 6;
  const needed = patchNeededBefore(from, to);
  const findings: Finding[] = [];

  if (away.length > 0) {
    findings.push(
      blocker('etcd-hosts-unknown', `belay cannot upgrade the etcd at ${listSome(away)}`, LIST_THEM),
    );
  }
  if (isOlder(to, latest) && !sameMinor(to, from)) {
    findings.push(
      blocker('etcd-hop-unsafe', `etcd ${latest} cannot go back to ${to}`, `choose ${latest} or later`),
    );
  } else if (skipsMinor(from, to)) {
    const remedy = `run with --etcd-version ${majorOf(from)}.${minorOf(from) + 1}.PATCH first`;
    findings.push(
      blocker('etcd-hop-unsafe', `etcd moves one minor at a time, not from ${from} to ${to}`, remedy),
    );
  } else if (needed) {
    const message = `etcd ${to} needs ${needed} or later on every member first, and one runs ${from}`;
    findings.push(blocker('etcd-hop-unsafe', message, `run with --etcd-version ${needed} first`));
  } else if (!sameMinor(from, to)) {
    const message = `once every member runs ${to}, only a snapshot takes etcd back to ${from}`;
    findings.push({
      id: 'etcd-minor-final',
      severity: 'warning',
      message,
      remedy: `${bundledEtcdOf(state)?.restoreCommand ?? 'belay restore'} does that`,
    });
  }
  const least = !bundledEtcdOf(state) && state.spec.to && leastEtcdFor(state.spec.to);
  if (least && isOlder(to, least)) {
    findings.push(
      blocker(
        'etcd-too-old',
        `etcd ${to} is too old for Kubernetes ${state.spec.to ?? ''}`,
        `choose ${least} or later`,
      ),
    );
  }
  if (!state.spec.etcd?.version && !bundledEtcdOf(state)) {
    const message = `etcd ${from} is too old for Kubernetes ${state.spec.to ?? ''}, so it moves to ${to}`;
    findings.push({ id: 'etcd-follows', severity: 'info', message, remedy: 'to choose, add --etcd-version' });
  }
  if (versions.length < 3) {
    const message = 'with fewer than three etcd members, the API is down while one restarts';
    findings.push({ id: 'api-gap', severity: 'warning', message, remedy: 'choose a quiet time' });
  }

  for (const { name: node, facts, service } of membersToUpgrade(state)) {
    if (facts.layout.etcd === 'container') continue;
    if (!knowsExperimentalFlags(to)) findings.push(...checkExperimental(node, to, service?.experimental));
    if (!service?.isPlainBinary) {
      const message = 'its etcd comes from a package or a container, which belay does not replace';
      findings.push(blocker('layout-unsupported', message, 'upgrade etcd the way it was installed', node));
    } else if (reachesSix && service.servesV2) {
      const remedy = 'turn enable-v2 off, restart it, and check that etcdutl check v2store finds no data';
      findings.push(
        blocker('etcd-v2-in-use', 'it serves the v2 API, whose data stops etcd 3.6', remedy, node),
      );
    } else if (service.hasEventsMember) {
      const message = 'etcd-events runs from the same file, and belay does not restart it';
      const remedy = 'afterwards, one host at a time: systemctl restart etcd-events';
      findings.push({ id: 'etcd-events-stays', severity: 'warning', node, message, remedy });
    }
  }
  return findings;
}

/** etcd exits on an unknown flag, but ignores an unknown environment variable. */
function checkExperimental(node: string, to: string, settings: string[] = []): Finding[] {
  return settings.map((setting) => {
    const isFlag = setting.startsWith('-');
    return {
      id: 'etcd-flag-rejected',
      severity: isFlag ? 'blocker' : 'warning',
      node,
      subject: setting,
      message: `etcd ${to} ${isFlag ? 'does not start with' : 'ignores'} ${setting}, which its unit sets`,
      remedy: "replace it with the flag or feature gate that etcd's upgrade guide names",
    };
  });
}

function membersAway(state: ClusterState): string[] {
  const found = new Set(memberHostsOf(state).map(({ member }) => member.id));
  return membersOf(state).flatMap(({ id, endpoint }) => (found.has(id) ? [] : [endpoint]));
}
