/** The operations that change a node's system or its certificates, and leave Kubernetes' version as it is. */
import type { BootLoader } from '../../facts/boot-loader.ts';

export type Maintenance =
  | { kind: 'patch'; securityOnly?: boolean }
  | { kind: 'reboot' }
  /** The command's words. No shell reads them. */
  | { kind: 'run'; command: string[] }
  | { kind: 'renewal' }
  | { kind: 'rotation'; back?: boolean }
  /** From cgroup v1 to v2. */
  | { kind: 'migration' };

/** A package, and the version to install. dnf's names end in their architecture. */
export type Update = [name: string, version: string];

export interface Updates {
  manager: 'apt' | 'dnf';
  updates: Update[];
}

export interface AvailableUpdates extends Updates {
  /** The package manager's words on each repository that it could not read. */
  unread: string[];
  /** The packages whose update apt leaves out, though the site does not hold them. */
  keptBack?: string[];
  /** False if no repository tells security updates from others. */
  knowsSecurity: boolean;
}

/** What is waiting on a node. */
export interface Pending {
  rebootReasons: string[];
  /** Only for a patch. Absent on a node whose system neither apt nor dnf can change. */
  available?: AvailableUpdates;
  /** Only for a migration. Absent on a node whose kernel's arguments belay cannot edit. */
  bootLoader?: BootLoader;
  /** Only for a renewal or a rotation: whether the node is visited, and whether it is drained. */
  certificates?: 'none' | 'undrained' | 'drained';
}
