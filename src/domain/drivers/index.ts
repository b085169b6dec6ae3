import type { Artifacts } from '../artifacts/downloads.ts';
import type { DistributionDrivers } from '../distributions/facts.ts';
import type { NodeRef } from '../facts/cluster.ts';
import type { AddonTools } from './addons.ts';
import type { Cluster } from './cluster.ts';
import type { Host } from './host.ts';
import type { Integrations } from './integrations.ts';

/** A member of the cluster, as an inventory has it. */
export interface ListedHost {
  name: string;
  address: string;
  groups?: string[];
  runsEtcd: boolean;
  runsControlPlane?: boolean;
  /** An etcd-only host need not be a Node. */
  isEtcdOnly: boolean;
  /** The inventory's `containerd_static_binary`. */
  wantsStaticContainerd?: boolean;
}

/** The etcd snapshot copies on the Temporal worker, by upgrade. Each call throws `blocked` on a disk error. */
export interface EtcdSnapshotCopies {
  noteCluster(upgradeId: string, clusterUid: string): Promise<void>;
  list(): Promise<{ upgradeId: string; clusterUid?: string }[]>;
  remove(upgradeId: string): Promise<void>;
}

/** Everything that an activity can act on. Activities cannot tell real drivers from simulated ones. */
export interface Drivers extends DistributionDrivers {
  cluster: Cluster;
  artifacts: Artifacts;
  integrations: Integrations;
  addons: AddonTools;
  snapshotCopies: EtcdSnapshotCopies;
  /** Undefined where there is no inventory, and Nodes are reached at their own addresses. */
  listedHosts?: ListedHost[];
  /** For `inspect`, calls that are made together share one round trip. */
  host(node: NodeRef, use?: 'inspect'): Host;
}

/** Opens the drivers for one piece of work. Connections are shared; the signal aborts only this work's calls. */
export type OpenDrivers = (signal: AbortSignal) => Drivers;
