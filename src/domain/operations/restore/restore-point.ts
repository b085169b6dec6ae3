/** What an upgrade keeps so that the cluster can be taken back, and the parts of doing that. */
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
  /** etcd's, a moment before the snapshot. */
  revision: number;
  keepers: string[];
  members: { name: string; peerUrls: string[]; host?: string }[];
}

/** What one host kept of the time before an upgrade. */
export interface PreUpgradeBackup {
  upgradeId: string;
  /** As that upgrade's plan named the host. */
  name: string;
  point?: RestorePoint;
  /** Undefined where the upgrade never came to its kubelet. */
  kubeletVersion?: string;
  controlPlane?: { version: string; images: string[]; certificateExpiresAtMs?: number };
}

/** What has been written to etcd since a revision. Deletions are among the writes, and in no kind's count. */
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

/** What makes one member's data of the snapshot. */
export interface MemberSeed {
  name: string;
  peerUrls: string[];
  cluster: { name: string; peerUrls: string[] }[];
  round: number;
  /** Undefined where it gave no answer, and the copy in the state folder has to do. */
  source?: NodeRef;
}
