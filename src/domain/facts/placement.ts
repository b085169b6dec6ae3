/** What pods ask of nodes, and what nodes offer. */
import type { Labels, Selector } from './selectors.ts';

/** A node must match one of these selectors. They see its name as the label NODE_NAME. */
export type NodeTerms = Selector[];

export const NODE_NAME = 'metadata.name';

/** By name, such as `cpu` or `nvidia.com/gpu`, in cores, bytes or pieces. */
export type Resources = Record<string, number | undefined>;

export interface Taint {
  key?: string;
  value?: string;
  effect?: string;
}

/** A pod's scheduling constraints. Pods with equal constraints share one object. */
export interface Placement {
  requests: Resources;
  /** Each must hold. */
  affinities: NodeTerms[];
  tolerations: (Taint & { operator?: string })[];
  /** Anti-affinity: the pod shares no node with the pods of its namespace that these select. */
  antiAffinities: Selector[];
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
