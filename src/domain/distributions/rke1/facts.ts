import type { Job, JobState } from '../../drivers/job.ts';
import type { Container, RkeImages, RkeRelease, RkeSettings } from './release.ts';

export interface RkeFacts {
  rke?: { release?: RkeRelease; settings?: RkeSettings };
}

export interface RkeHostFacts {
  /** On a node of RKE1's. */
  containers?: Container[];
}

export interface RkeInventory {
  /** Set if the inventory is cluster.yml. */
  rke?: RkeSettings;
}

export interface RkeDrivers {
  rke?: RkeSource;
}

export interface RkeHost {
  containers: Containers;
}

/** What the operator's machine knows of RKE1. */
export interface RkeSource {
  /** Undefined where there is no cluster.yml. */
  settings?: RkeSettings;
  /** Throws `blocked` if nothing names this version's image of Kubernetes. */
  release(version: string): Promise<RkeRelease>;
}

/**
 * RKE1's containers. A replaced container is kept, stopped, as the `snapshot` file set.
 * The kubelet's container is replaced when belay starts the kubelet.
 */
export interface Containers {
  list(): Promise<Container[]>;
  /**
   * Pulls these images, of etcd alone or of the rest, and defines the `target` of each container that they change.
   * Throws `blocked` if a new program is not of this version, or rejects its arguments.
   */
  prepare(upgradeId: string, version: string, images: RkeImages): Promise<void>;
  /** Starts the API server, the controller manager and the scheduler on these files, without waiting for them. */
  replaceControlPlane(job: Job, files: 'target' | 'snapshot'): Promise<JobState>;
  /** The container's log since its latest start. */
  recentLog(name: string): Promise<string[]>;
}
