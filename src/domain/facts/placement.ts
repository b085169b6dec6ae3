/** What pods ask of nodes, and what nodes offer. */
import type { Labels, Selector } from './selectors.ts';

/** A node must match one of them. Its name is among its labels, as NODE_NAME. */
export type NodeTerms = Selector[];

export const NODE_NAME = 'metadata.name';

/** By name, such as `cpu` or `nvidia.com/gpu`, in cores, bytes or pieces. */
export type Resources = Record<string, number | undefined>;

export interface Taint {
  key?: string;
  value?: string;
  effect?: string;
}

/** What a pod asks of a node. Pods that ask the same share one. */
export interface Placement {
  requests: Resources;
  /** Each must hold. */
  affinities: NodeTerms[];
  tolerations: (Taint & { operator?: string })[];
  /** It shares no node with such pods of its namespace. */
  shuns: Selector[];
}

/** A node that takes new pods. */
export interface SchedulableNode {
  name: string;
  labels: Labels;
  taints: Taint[];
  allocatable: Resources;
}

/** A claim whose volume only some nodes can mount. */
export interface PinnedClaim {
  namespace: string;
  name: string;
  terms: NodeTerms;
}
