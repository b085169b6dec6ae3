/** The parts of a cluster's row in `belay fleet status`. They change nothing. */
import { findAddons } from '../../domain/addons/find.ts';
import type { Drivers } from '../../domain/drivers/index.ts';
import { expected } from '../../domain/errors.ts';
import { addonsOutOfRange, certificatesOverviewOf, type Overview } from '../../domain/fleet/overview.ts';
import type { Spec } from '../../domain/spec.ts';
import { compareVersions, versionIn } from '../../domain/version.ts';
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

export async function lookAtAddons(
  { cluster: { preflight } }: Drivers,
  spec: Spec,
  kubernetes: string,
): Promise<Overview> {
  const [workloads, releases] = await Promise.all([
    preflight.workloads(),
    preflight.helmReleases().catch(expected),
  ]);
  // Many who may list workloads may not list Secrets, and the images name most addons.
  const addons = findAddons(workloads, Array.isArray(releases) ? releases : [], spec.addons);
  return { addonsOutOfRange: addonsOutOfRange(addons, kubernetes), unread: {} };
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
