import pLimit from 'p-limit';
import { nodeNameIn, withinRoles } from '../../../domain/certificates/pki.ts';
import type { Drivers } from '../../../domain/drivers/index.ts';
import { BelayError, expected, isOutage } from '../../../domain/errors.ts';
import type { InspectedNode } from '../../../domain/facts/cluster-state.ts';
import { UID_BY_CA, type ClusterIdentity } from '../../../domain/facts/cluster.ts';
import { warningOf } from '../../../domain/facts/pairing.ts';
import {
  expiredReportOn,
  isDue,
  isOverdue,
  renewalReportOn,
} from '../../../domain/operations/certificates/renewal.ts';
import { rotationReportOn, stagesFor } from '../../../domain/operations/certificates/rotation.ts';
import { isServer, type PkiHost } from '../../../domain/operations/certificates/visits.ts';
import type { Maintenance, Pending } from '../../../domain/operations/maintenance/maintenance.ts';
import type { MaintenanceState } from '../../../domain/operations/maintenance/plan-shape.ts';
import type { PlanReport } from '../../../domain/plan/report.ts';
import type { Spec } from '../../../domain/spec.ts';
import { findMachines, listNodes, needsKubeconfig } from '../../certificates/list.ts';
import { HOSTS_AT_ONCE, inspectCluster, type InspectOptions } from '../../facts/cluster-state.ts';
import { withPreflight } from '../../facts/preflight-queries.ts';

type CertificateSpec = Spec & { maintenance: Maintenance };

interface Reading {
  hosts: PkiHost[];
  unread: Map<string, BelayError>;
}

export async function planRenewal(
  drivers: Drivers,
  spec: CertificateSpec,
  options: InspectOptions,
): Promise<PlanReport> {
  const reading = await readHosts(drivers, options);
  const api = await Promise.all([drivers.cluster.identify(), drivers.cluster.lease.read()]).catch(
    (error: unknown) => {
      // A server whose certificate has expired is down, whatever kubeconfig belay is given.
      const isDown = reading.hosts.some((host) => isServer(host) && isOverdue(host));
      if (!isOutage(error) || (needsKubeconfig(error) && !isDown)) throw error;
    },
  );
  const hosts = api ? reading.hosts : reading.hosts.map(underItsKubeletsName);
  const ofUnread = [...reading.unread].map(([name, error]) => warningOf(name, error));
  if (hosts.some(isOverdue)) {
    const [cluster, lease] = api ?? [identityByCa(hosts, spec)];
    return expiredReportOn({
      cluster,
      lease,
      takeOver: options.takeOver,
      spec,
      isApiDown: !api,
      hosts,
      ofUnread,
    });
  }
  const state = await inspect(drivers, spec, options, reading, (host) =>
    isDue(host) ? 'undrained' : 'none',
  );
  const isNode = ({ node }: { node?: string }): boolean => state.nodes.some(({ name }) => name === node);
  return renewalReportOn(
    state,
    hosts,
    ofUnread.filter((finding) => !isNode(finding)),
  );
}

export async function planRotation(
  drivers: Drivers,
  spec: CertificateSpec,
  options: InspectOptions,
): Promise<PlanReport> {
  const reading = await readHosts(drivers, options);
  const to = 'back' in spec.maintenance && spec.maintenance.back ? 'old' : 'new';
  const stages = stagesFor(to, reading.hosts);
  const work = stages.includes('trust') ? 'drained' : stages.length > 0 ? 'undrained' : 'none';
  return rotationReportOn(await inspect(drivers, spec, options, reading, () => work), to, reading.hosts);
}

async function readHosts(drivers: Drivers, { onProgress }: InspectOptions): Promise<Reading> {
  onProgress('reading the certificates');
  const unread = new Map<string, BelayError>();
  const nodes = await listNodes(drivers);
  const servers = new Set(
    Array.isArray(nodes) ? nodes.flatMap(({ name, role }) => (role === 'control-plane' ? name : [])) : [],
  );
  const listed = new Map(drivers.listedHosts?.map((host) => [host.name, host]));
  const hosts = await pLimit(HOSTS_AT_ONCE).map(
    await findMachines(drivers, nodes),
    async ([name, address]) => {
      try {
        if (address instanceof BelayError) throw address;
        const { pki } = drivers.host({ name, address });
        const { runsControlPlane = false, runsEtcd: etcd = false } = listed.get(address) ?? {};
        const seen = withinRoles(await pki.read(), {
          controlPlane: runsControlPlane || servers.has(name),
          etcd,
        });
        return {
          name,
          address,
          pki: seen,
          isStale: seen.hasControlPlane && (await pki.staleComponents()).length > 0,
        };
      } catch (error) {
        unread.set(name, expected(error));
        return [];
      }
    },
  );
  return { hosts: hosts.flat(), unread };
}

/** A node that could not be read gets an error, so that it never counts as having nothing to do. */
async function inspect(
  drivers: Drivers,
  spec: CertificateSpec,
  options: InspectOptions,
  { hosts, unread }: Reading,
  workOn: (host: PkiHost) => Pending['certificates'],
): Promise<MaintenanceState> {
  const seen = await inspectCluster(drivers, spec, options, spec.maintenance.kind);
  const byName = new Map(hosts.map((host) => [host.name, host]));
  const nodes = seen.nodes.map((node): InspectedNode => {
    if (!node.host || node.isLeftOut) return node;
    const host = byName.get(node.name);
    if (host)
      return { ...node, host: { ...node.host, pending: { rebootReasons: [], certificates: workOn(host) } } };
    return { ...node, error: unread.get(node.name) ?? new BelayError('undecided', 'it has joined just now') };
  });
  return { ...(await withPreflight(drivers, { ...seen, nodes })), spec };
}

/** With no API to pair them, a host's name in the inventory may not be its Node's. */
function underItsKubeletsName(host: PkiHost): PkiHost {
  const own = host.pki.leaves.filter(({ issuer }) => issuer !== undefined).map(nodeNameIn);
  return { ...host, name: own.find((name) => /^[a-z\d][a-z\d.-]*$/.test(name ?? '')) ?? host.name };
}

/** The cluster's own UID is in the API, which is down. */
function identityByCa(hosts: PkiHost[], { name }: Spec): ClusterIdentity {
  const ids = hosts.flatMap(({ pki }) => pki.leaves.filter(nodeNameIn).flatMap(({ issuer }) => issuer ?? []));
  const [id = ''] = ids.length > 0 ? ids.sort() : hosts.flatMap(({ pki }) => pki.etcdAuthorities).sort();
  return { uid: UID_BY_CA + id.slice(0, 32), name: name ?? `cluster-${id.slice(0, 6)}` };
}
