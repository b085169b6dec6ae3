import { blocker } from '../../checks/blocker.ts';
import { checkOpenUpgrade } from '../../checks/open-upgrade.ts';
import { DISTRIBUTIONS } from '../../distributions/index.ts';
import { lossFindings, podsWithDataOn, workloadsOf } from '../../drain/empty-dirs.ts';
import { BelayError } from '../../errors.ts';
import type { ClusterIdentity, NodeRef, Pod, UpgradeLease } from '../../facts/cluster.ts';
import type { Layout } from '../../facts/host.ts';
import { warningOf } from '../../facts/pairing.ts';
import type { Finding } from '../../findings/finding.ts';
import { listSome } from '../../format.ts';
import type { NodePlan } from '../../plan/node-plan.ts';
import type { VisitPhase } from '../../plan/plan.ts';
import type { PlanReport } from '../../plan/report.ts';
import { byName, PlanRows } from '../../plan/rows.ts';
import { minorOf, newest, oldest } from '../../version.ts';
import { rollbackSteps } from '../rollback/planner.ts';
import { isTooFarBehind } from '../upgrade/hops.ts';
import type { EtcdChanges, PreUpgradeBackup, RestorePoint } from './restore-point.ts';
import type { RestoreStep } from './steps.ts';

export interface KeptHost extends NodeRef {
  arch: string;
  /** The running kubelet's version. Undefined while none runs. */
  kubeletVersion?: string;
  hasControlPlane: boolean;
  layout?: Layout['controlPlane'];
  preUpgradeBackups: PreUpgradeBackup[];
}

export interface RestoreState {
  nowMs: number;
  takeOver: boolean;
  /** `cluster` and `lease` are undefined while the API does not answer. */
  cluster?: ClusterIdentity;
  lease?: UpgradeLease;
  /** Nodes that are not ready, or that belay has cordoned. */
  nodesOut?: string[];
  pods?: Pod[];
  hosts: KeptHost[];
  silent: { name: string; error: BelayError }[];
}

export interface RestoreReport extends PlanReport {
  point: RestorePoint;
  /** Undefined where etcd gives no answer. */
  discards?: EtcdChanges;
}

/** A host under the name that the upgrade knew it by. */
interface Restorable extends KeptHost {
  backup?: PreUpgradeBackup;
}

/** The restore point of the upgrade with this id, or else of the latest upgrade. */
export function choosePoint({ hosts, cluster, silent }: RestoreState, id: string | undefined): RestorePoint {
  const points = hosts
    .flatMap(({ preUpgradeBackups }) => preUpgradeBackups.flatMap(({ point }) => point ?? []))
    .filter((point) => cluster === undefined || point.cluster.uid === cluster.uid)
    .sort((a, b) => a.takenAtMs - b.takenAtMs);
  const ids = [...new Set(points.map(({ upgradeId }) => upgradeId))];
  // A retry may have recorded a later snapshot on some hosts. Take the earliest, which predates every change.
  const point = points.find(({ upgradeId }) => upgradeId === (id ?? ids.at(-1)));
  if (point) return point;
  throw new BelayError('bad-input', `no host has a restore point${id === undefined ? '' : ` of ${id}`}`, {
    seen: silent.slice(0, 3).map(({ name, error }) => `${name}: ${error.message}`),
    remedy:
      ids.length > 0
        ? `There are restore points of ${ids.join(', ')}.`
        : 'An upgrade makes one before it changes the control plane, and it lasts until a later upgrade succeeds.',
  });
}

export function restoreReportOn(state: RestoreState, point: RestorePoint): RestoreReport {
  const ofPoint = ({ preUpgradeBackups }: KeptHost): PreUpgradeBackup | undefined =>
    preUpgradeBackups.find(({ upgradeId }) => upgradeId === point.upgradeId);
  const versions = [...new Set(state.hosts.flatMap((host) => ofPoint(host)?.controlPlane?.version ?? []))];
  const to = oldest(versions) ?? '0.0.0';
  const hosts = state.hosts
    .map((host): Restorable => {
      const backup = ofPoint(host) ?? otherBackupOf(host, to);
      return { ...host, name: backup?.name ?? host.name, backup };
    })
    .sort(byName);
  // Dedicated etcd hosts come first, so that etcd is up when the API servers start.
  const backupHosts = hosts
    .filter(({ name, backup }) => backup && point.keepers.includes(name))
    .sort((a, b) => Number(a.hasControlPlane) - Number(b.hasControlPlane));
  // Unavailable nodes go first, since each uses up a maxUnavailable slot until it is restored.
  const isOut = ({ name, kubeletVersion }: Restorable): boolean =>
    !kubeletVersion || (state.nodesOut?.includes(name) ?? false);
  const workers = hosts
    .filter(
      ({ backup, kubeletVersion }) =>
        backup?.kubeletVersion && !backup.controlPlane && backup.kubeletVersion !== kubeletVersion,
    )
    .sort((a, b) => Number(isOut(b)) - Number(isOut(a)));

  const from = newest(hosts.flatMap(({ kubeletVersion }) => kubeletVersion ?? [])) ?? to;
  // A drain and its proof need an API that the old kubelet can work with.
  const drains = state.cluster !== undefined && !isTooFarBehind(to, from);
  const rows = new PlanRows();
  const phase = (name: string, step: BareStep, visited: Restorable[]): VisitPhase => ({
    name,
    serial: visited !== workers,
    rows: visited.map((host) => rows.rowFor(host, planHost(host, step, visited === workers, point, hosts))),
  });
  const phases = [
    phase('workers', { kind: 'restore-kubelet', drains }, workers),
    phase('stop', { kind: 'stop-for-restore' }, backupHosts.toReversed()),
    phase('start', { kind: 'start-restored' }, backupHosts),
    phase('prove', { kind: 'prove-restored' }, backupHosts),
    phase('prove-workers', { kind: 'prove-restored' }, workers),
  ].filter((each) => each.rows.length > 0);

  const losing = podsWithDataOn(new Set(drains ? workers.map(({ name }) => name) : []), state.pods ?? []);
  const emptyDirs = workloadsOf(losing);

  return {
    point,
    plan: {
      cluster: point.cluster,
      purpose: 'restore',
      from,
      to,
      ...rows.shared,
      phases,
      emptyDirs,
    },
    findings: [
      ...checkOpenUpgrade(state),
      ...checkBackupHosts(point, hosts, state.nowMs),
      ...checkVersions(versions, hosts, to),
      ...checkKubelets(hosts, drains ? [] : workers, to),
      ...lossFindings(losing),
      ...state.silent.map(({ name, error }) => warningOf(name, error)),
    ],
    finished: [],
    openUpgradeId: state.lease?.upgradeId,
  };
}

function isAhead(kubelet: string | undefined, controlPlane: string): boolean {
  return kubelet !== undefined && minorOf(kubelet) > minorOf(controlPlane);
}

/** If a later upgrade moved this worker node, its old kubelet is in that later upgrade's backup. */
function otherBackupOf(
  { preUpgradeBackups, kubeletVersion, hasControlPlane }: KeptHost,
  to: string,
): PreUpgradeBackup | undefined {
  if (hasControlPlane || !isAhead(kubeletVersion, to)) return undefined;
  const best = newest(
    preUpgradeBackups.flatMap((backup) =>
      isAhead(backup.kubeletVersion, to) ? [] : (backup.kubeletVersion ?? []),
    ),
  );
  return preUpgradeBackups.find((backup) => best !== undefined && backup.kubeletVersion === best);
}

/** A restore step without its `restoring` field. */
type BareStep =
  { kind: 'restore-kubelet'; drains: boolean } | { kind: Exclude<RestoreStep['kind'], 'restore-kubelet'> };

function planHost(
  host: Restorable,
  step: BareStep,
  isWorker: boolean,
  point: RestorePoint,
  hosts: Restorable[],
): NodePlan {
  const { controlPlane, kubeletVersion: old } = host.backup ?? {};
  const role = isWorker ? 'worker' : controlPlane ? 'control-plane' : 'etcd';
  const own = isWorker ? undefined : point.members.find((member) => member.host === host.name);
  const source = hosts.find(({ name }) => name === point.source);
  const running =
    (step.kind === 'prove-restored' && role !== 'etcd' && old) || (host.kubeletVersion ?? old ?? '');
  const restoring = {
    pointId: host.backup?.upgradeId ?? point.upgradeId,
    hasOldKubelet: old !== undefined,
    controlPlane: controlPlane && { version: controlPlane.version, images: controlPlane.images },
    member: own && {
      name: own.name,
      peerUrls: own.peerUrls,
      cluster: point.members.map(({ name, peerUrls }) => ({ name, peerUrls })),
      round: point.round,
      source: source && { name: source.name, address: source.address },
    },
  };
  const drains = 'drains' in step && step.drains;
  return {
    operation: 'restore',
    course: drains ? 'back' : 'last-resort',
    role,
    arch: host.arch,
    kubeletFrom: running,
    kubeletTo: role === 'etcd' ? running : (old ?? running),
    steps: [{ ...step, restoring }],
    rollback: drains ? rollbackSteps() : [],
  };
}

/** Every such host must take part: a member or API server left running would serve data that the others discard. */
function checkBackupHosts(point: RestorePoint, hosts: Restorable[], nowMs: number): Finding[] {
  const findings: Finding[] = [];

  const needed = [...point.keepers, ...point.members.map(({ host, name }) => host ?? `member ${name}`)];
  for (const name of new Set(needed)) {
    if (hosts.some((host) => host.name === name && host.backup)) continue;
    const message = 'it was part of etcd or the control plane, and belay finds no host that has its files';
    const remedy = 'bring it back, and give -i an inventory that lists it';
    findings.push(blocker('restore-host-missing', message, remedy, name));
  }
  for (const { name, backup, hasControlPlane } of hosts) {
    if (hasControlPlane && !backup?.controlPlane) {
      const message = 'it has joined the control plane since the snapshot';
      const remedy = 'run kubeadm reset on it, and join it again afterwards';
      findings.push(blocker('restore-host-new', message, remedy, name));
    }
    if ((backup?.controlPlane?.certificateExpiresAtMs ?? Infinity) < nowMs) {
      const message = "its API server's certificate in the pre-upgrade backup has expired";
      const remedy = `renew the certificates kept in /var/lib/belay/snapshots/${point.upgradeId}/origin/control-plane`;
      findings.push(blocker('restore-certificate-expired', message, remedy, name));
    }
  }
  return findings;
}

function checkVersions(versions: string[], hosts: Restorable[], to: string): Finding[] {
  const findings: Finding[] = [];
  if (versions.length > 1) {
    findings.push({
      id: 'restore-point-mixed',
      severity: 'warning',
      message: `the control plane was half upgraded when the snapshot was taken, and is restored to that state: ${versions.join(' beside ')}`,
      remedy: 'afterwards, belay upgrade finishes upgrading it',
    });
  }
  const layouts = hosts.flatMap(({ layout }) => layout ?? []);
  return [...findings, ...DISTRIBUTIONS.flatMap((each) => each.checkRestore?.(layouts, to) ?? [])];
}

function checkKubelets(hosts: Restorable[], undrained: Restorable[], to: string): Finding[] {
  const namesOf = (some: Restorable[]): string => listSome(some.map(({ name }) => name));
  const staying = hosts.filter(({ backup, kubeletVersion }) =>
    isAhead(backup?.kubeletVersion ?? kubeletVersion, to),
  );
  const findings: Finding[] = [
    {
      id: 'api-gap',
      severity: 'warning',
      message: 'the API is down from the first stop until etcd has its quorum again; running pods go on',
      remedy: 'if the Temporal worker dies meanwhile, the API stays down until belay resume',
    },
  ];
  if (undrained.length > 0) {
    findings.push({
      id: 'workers-undrained',
      severity: 'warning',
      message: `the API is down, so kubelets are rolled back without a drain, and their pods may restart: ${namesOf(undrained)}`,
      remedy: '--max-unavailable sets how many nodes are restored at a time',
    });
  }
  if (staying.length > 0) {
    findings.push({
      id: 'kubelet-stays-ahead',
      severity: 'warning',
      message: `no older kubelet is backed up on ${namesOf(staying)}, which would stay newer than the API server`,
      remedy: 'reinstall or remove those nodes afterwards',
    });
  }
  return findings;
}
