/** What an upgrade keeps for `belay restore`, and the inputs of a restore's steps. */
import type { ClusterIdentity, NodeRef } from '../../facts/cluster.ts';

/** The etcd snapshot from before an upgrade's first change. Every control-plane and etcd host has this record. */
export interface RestorePoint {
  upgradeId: string;
  cluster: ClusterIdentity;
  takenAtMs: number;
  /** Names the snapshot's file. */
  round: number;
  /** The host that has that file. */
  source: string;
  /** etcd's revision just before the snapshot. */
  revision: number;
  keepers: string[];
  members: { name: string; peerUrls: string[]; host?: string }[];
}

/** One host's pre-upgrade backup. */
export interface PreUpgradeBackup {
  upgradeId: string;
  /** As that upgrade's plan named the host. */
  name: string;
  point?: RestorePoint;
  /** Undefined if the upgrade never reached this host's kubelet. */
  kubeletVersion?: string;
  controlPlane?: { version: string; images: string[]; certificateExpiresAtMs?: number };
}

/** What has been written to etcd since a revision. Deletions count in `writes`, but not in `objects`. */
export interface EtcdChanges {
  writes: number;
  /** Objects made or changed, by resource. Undefined where the database is too large to ask. */
  objects?: Record<string, number>;
}

export interface Restoring {
  pointId: string;
  hasOldKubelet: boolean;
  controlPlane?: { version: string; images: string[] };
  member?: MemberSeed;
}

/** What belay needs to build one member's data folder from the snapshot. */
export interface MemberSeed {
  name: string;
  peerUrls: string[];
  cluster: { name: string; peerUrls: string[] }[];
  round: number;
  /** The host that has the snapshot. Undefined if it did not answer; belay then uses the state folder's copy. */
  source?: NodeRef;
}
