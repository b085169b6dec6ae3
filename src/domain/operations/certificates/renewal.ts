/** Plans `belay certs renew`. */
import { hasExpired, isOfEtcd, leavesToRenew, nodeNameIn } from '../../certificates/pki.ts';
import { checkOpenUpgrade } from '../../checks/open-upgrade.ts';
import { checkExpired, checkRenewal } from '../../checks/renewal.ts';
import type { Restart } from '../../drivers/pki.ts';
import type { ClusterState } from '../../facts/cluster-state.ts';
import type { NodeRef } from '../../facts/cluster.ts';
import type { Finding } from '../../findings/finding.ts';
import type { ClusterPhase } from '../../plan/plan.ts';
import type { PlanReport } from '../../plan/report.ts';
import { byName, PlanRows, type DraftPhase } from '../../plan/rows.ts';
import type { Step } from '../../plan/steps.ts';
import { orderOf } from '../../rollout/order.ts';
import { planVisit, reportOnPhases, type MaintenanceState } from '../maintenance/plan-shape.ts';
import { numbered, unnumbered } from '../upgrade/cluster-changes.ts';
import { nodesToVisit } from '../upgrade/nodes-to-visit.ts';
import { CORDON, isServer, planOverSsh, refOf, signerOf, type PkiHost } from './visits.ts';

const PROVE: Step = { kind: 'prove-certificates' };

export function isDue({ name, pki }: PkiHost): boolean {
  return leavesToRenew(pki, name).length > 0;
}

export function isOverdue({ name, pki }: PkiHost): boolean {
  return leavesToRenew(pki, name).some((leaf) => hasExpired(leaf, pki));
}

/** The steps that the hosts of one plan share. */
class Renewal {
  readonly before: ClusterPhase[];
  private readonly signers: NodeRef[];

  constructor(visited: PkiHost[], all: PkiHost[]) {
    const issuers = new Set(
      visited.flatMap(({ name, pki }) => leavesToRenew(pki, name).map(({ issuer }) => issuer)),
    );
    const found = [...issuers].map((id) => signerOf(id, all));
    const isExternal = found.includes(undefined);
    const takesRequests = isExternal
      ? (visited.find(({ pki }) => pki.hasControlPlane) ?? visited[0])
      : undefined;
    this.signers = [...new Set([takesRequests, ...found])].flatMap((host) => (host ? refOf(host) : []));
    this.before = isExternal ? [unnumbered({ kind: 'await-certificates' })] : [];
  }

  issue({ name, pki }: PkiHost): Step {
    return {
      kind: 'issue-certificates',
      signers: this.signers,
      isEtcdHost: pki.etcdAuthorities.length > 0,
      paths: leavesToRenew(pki, name)
        .map(({ path }) => path)
        .sort(),
    };
  }
}

function restartsOf({ name, pki }: PkiHost, isAfterOutage = false): Restart[] {
  const leaves = leavesToRenew(pki, name);
  // After an outage the kubelet would wait up to 5 minutes before it starts a failed pod again.
  const restartsKubelet = leaves.some(nodeNameIn) || (pki.hasControlPlane && isAfterOutage);
  const isOnlyOfEtcd = leaves.every((leaf) => isOfEtcd(leaf, pki) || nodeNameIn(leaf));
  return [
    ...(restartsKubelet ? ['kubelet' as const] : []),
    ...(pki.hasControlPlane && !isOnlyOfEtcd ? ['control-plane' as const] : []),
  ];
}

export function renewalReportOn(state: MaintenanceState, hosts: PkiHost[], ofUnread: Finding[]): PlanReport {
  const order = orderOf(nodesToVisit(state), state);
  const byNodeName = new Map(hosts.map((host) => [host.name, host]));
  const hostsNamed = (some: NodeRef[]): PkiHost[] => some.flatMap(({ name }) => byNodeName.get(name) ?? []);
  const etcdHosts = state.spec.limit ? [] : hostsNamed(state.etcdMachines ?? []).filter(isDue);
  const visited = [...hostsNamed(nodesToVisit(state)), ...etcdHosts];
  const renewal = new Renewal(visited, hosts);

  const visit = (node: ClusterState['nodes'][number]): DraftPhase['visits'][number] => {
    const [host] = hostsNamed([node]);
    const install: Step[] = host ? [{ kind: 'install-certificates', restarts: restartsOf(host) }, PROVE] : [];
    const prepare = host ? [renewal.issue(host)] : [];
    return planVisit(node, state, order, { prepare, drain: CORDON, change: install, undo: install });
  };
  const onEtcdHost: Step[] = [{ kind: 'install-certificates', restarts: [] }, PROVE];
  const phases = [
    {
      name: 'etcd',
      serial: true,
      visits: etcdHosts.map((host) => ({
        node: host,
        nodePlan: planOverSsh(host, [renewal.issue(host), ...onEtcdHost], onEtcdHost),
      })),
    },
    { name: 'control-plane', serial: true, visits: order.controlPlanes.map(visit) },
    ...order.workerPhases(visit),
  ];
  return reportOnPhases(
    state,
    [...renewal.before, ...phases],
    [...checkRenewal(visited, hosts), ...ofUnread],
  );
}

/** What is known of a cluster in which a certificate has expired. */
interface ExpiredCluster extends Pick<ClusterState, 'cluster' | 'lease' | 'takeOver' | 'spec'> {
  isApiDown: boolean;
  hosts: PkiHost[];
  ofUnread: Finding[];
}

/** All files are replaced before any restart, since no API server is healthy until etcd's members accept each other. */
export function expiredReportOn(state: ExpiredCluster): PlanReport {
  const visited = state.hosts.filter((host) => isOverdue(host) || host.isStale).sort(byName);
  const renewal = new Renewal(visited, state.hosts);
  const servers = visited.filter(isServer);
  const phase = (name: string, some: PkiHost[], isLast: boolean): DraftPhase => ({
    name,
    serial: name !== 'workers',
    visits: some.map((host) => {
      const install: Step = { kind: 'install-certificates', restarts: isLast ? restartsOf(host, true) : [] };
      return {
        node: host,
        nodePlan: planOverSsh(host, [renewal.issue(host), install, ...(isLast ? [PROVE] : [])]),
      };
    }),
  });
  const drafts = [
    phase('files', servers.length > 1 ? servers : [], false),
    phase('control-plane', servers, true),
    phase(
      'workers',
      visited.filter((host) => !servers.includes(host)),
      true,
    ),
  ].filter(({ visits }) => visits.length > 0);

  const rows = new PlanRows();
  const phases = numbered([...renewal.before, ...drafts]).map((draft) => rows.phaseFor(draft));
  const { cluster, isApiDown, hosts, lease, ofUnread } = state;
  return {
    plan: { cluster, purpose: 'renewal', from: '', to: '', ...rows.shared, phases, isApiDown },
    findings: [
      ...checkOpenUpgrade(state),
      ...checkExpired(visited, hosts, state.spec, isApiDown && !state.takeOver),
      ...checkRenewal(visited, hosts),
      ...ofUnread,
    ],
    finished: [],
    openUpgradeId: lease?.upgradeId,
  };
}
