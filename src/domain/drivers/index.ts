import type { Artifacts } from '../artifacts/downloads.ts';
import type { DistributionDrivers } from '../distributions/facts.ts';
import type { NodeRef } from '../facts/cluster.ts';
import type { Cluster } from './cluster.ts';
import type { Host } from './host.ts';
import type { Integrations } from './integrations.ts';

/** A member of the cluster, as an inventory has it. */
export interface ListedHost {
  name: string;
  address: string;
  groups?: string[];
  runsEtcd: boolean;
  /** So it need not be a Node. */
  isEtcdOnly: boolean;
  /** Kubespray's `containerd_static_binary`. */
  wantsStaticContainerd?: boolean;
}

/** The copies of etcd snapshots on the worker's machine, by upgrade. Each call throws `blocked` if the disk refuses. */
export interface EtcdSnapshotCopies {
  noteCluster(upgradeId: string, clusterUid: string): Promise<void>;
  list(): Promise<{ upgradeId: string; clusterUid?: string }[]>;
  remove(upgradeId: string): Promise<void>;
}

/** All that an activity can touch. It cannot tell real machines from simulated ones. */
export interface Drivers extends DistributionDrivers {
  cluster: Cluster;
  artifacts: Artifacts;
  integrations: Integrations;
  snapshotCopies: EtcdSnapshotCopies;
  /** Undefined where there is no inventory, and Nodes are reached at their own addresses. */
  listedHosts?: ListedHost[];
  /** For `inspect`, calls that are made together share one round trip. */
  host(node: NodeRef, use?: 'inspect'): Host;
}

/** Lends the drivers for one piece of work. Connections are shared; its calls end when the signal fires. */
export type OpenDrivers = (signal: AbortSignal) => Drivers;
