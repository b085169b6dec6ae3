import type { Cluster } from './cluster.ts';
import type { Artifacts } from './downloads.ts';
import type { Host } from './host.ts';

export interface NodeRef {
  name: string;
  address: string;
}

/** All that an activity can touch. It cannot tell real machines from simulated ones. */
export interface World {
  cluster: Cluster;
  artifacts: Artifacts;
  host(node: NodeRef): Host;
}

/** Lends the world for one piece of work. Connections are shared; its calls end when the signal fires. */
export type OpenWorld = (signal: AbortSignal) => World;
