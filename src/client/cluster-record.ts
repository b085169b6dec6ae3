/** What a cluster itself records of an upgrade, for a machine that does not have its workflow. */
import type { ClusterIdentity, ClusterNode, UpgradeLease } from '../domain/facts/cluster.ts';
import type { AccessFlags } from './flags.ts';
import { lookAtCluster } from './look.ts';
import type { Screen } from './render/screen.ts';

export interface ClusterRecord {
  cluster: ClusterIdentity;
  lease: UpgradeLease | undefined;
  nodes: ClusterNode[];
}

const READ_TIMEOUT_MS = 5 * 60_000;

export function readClusterRecord(flags: AccessFlags, progress: Screen): Promise<ClusterRecord> {
  return lookAtCluster(flags, progress, READ_TIMEOUT_MS, async ({ cluster: api }, { name }) => {
    const [cluster, lease, nodes] = await Promise.all([api.identify(), api.lease.read(), api.nodes.list()]);
    return { cluster: { ...cluster, name: name ?? cluster.name }, lease, nodes };
  });
}
