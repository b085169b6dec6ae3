/** The parts of a cluster's row in `belay fleet status`. They change nothing. */
import type { Drivers } from '../../domain/drivers/index.ts';
import { addonsOutOfRange, certificatesOverviewOf, type Overview } from '../../domain/fleet/overview.ts';
import type { Spec } from '../../domain/spec.ts';
import { compareVersions, versionIn } from '../../domain/version.ts';
import { listAddons } from '../addons/list.ts';
import { readCertificates } from '../certificates/list.ts';

export async function lookAtApi({ cluster }: Drivers): Promise<Overview> {
  const [{ uid }, nodes, lease, kubeadm] = await Promise.all([
    cluster.identify(),
    cluster.nodes.list(),
    cluster.lease.read(),
    cluster.kubeadmSettings(),
  ]);
  const versions = [kubeadm?.version ?? '', ...nodes.map(({ kubeletVersion }) => kubeletVersion)].flatMap(
    (version) => versionIn(version) ?? [],
  );
  return {
    uid,
    nodes: { ready: nodes.filter(({ ready }) => ready).length, total: nodes.length },
    versions: [...new Set(versions)].sort(compareVersions),
    lease,
    unread: {},
  };
}

export async function lookAtAddons(drivers: Drivers, spec: Spec, kubernetes: string): Promise<Overview> {
  const { addons, unread } = await listAddons(drivers, spec);
  return {
    addonsOutOfRange: addonsOutOfRange(addons, kubernetes),
    unread: unread === undefined ? {} : { addons: `Helm's releases: ${unread}` },
  };
}

/** Logs in only to the control plane and etcd, so the time does not grow with the cluster. */
export async function lookAtCertificates(drivers: Drivers): Promise<Overview> {
  const { cluster, listedHosts } = drivers;
  const listing = await readCertificates({
    ...drivers,
    listedHosts: listedHosts?.filter(({ runsControlPlane, runsEtcd }) => runsEtcd || runsControlPlane),
    cluster: {
      ...cluster,
      nodes: {
        ...cluster.nodes,
        list: async () => (await cluster.nodes.list()).filter(({ role }) => role === 'control-plane'),
      },
    },
  });
  const [gap] = listing.unread;
  return {
    certificates: certificatesOverviewOf(listing),
    unread: gap ? { certificates: `${gap.node}: ${gap.message}` } : {},
  };
}
