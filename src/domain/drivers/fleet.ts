import type { ClusterIdentity } from '../facts/cluster.ts';
import type { Access } from '../spec.ts';
import type { Integrations } from './integrations.ts';

/** All that a fleet's own activities can act on. None of it holds a cluster's credentials. */
export interface FleetDrivers {
  /** Its scripts get a kubeconfig that leads nowhere, and none of these environment variables. */
  integrations(withheldVariables: string[], signal: AbortSignal): Integrations;
  /**
   * Sees to it that a Temporal worker serves the cluster. At the start of a turn it replaces an idle one, which may
   * have other credentials.
   */
  serve(cluster: ClusterIdentity, access: Access | undefined, isNewTurn: boolean): Promise<void>;
}
