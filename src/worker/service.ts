import type { Client } from '@temporalio/client';
import type { FleetDrivers } from '../domain/drivers/fleet.ts';
import type { OpenDrivers } from '../domain/drivers/index.ts';
import type { ClusterIdentity } from '../domain/facts/cluster.ts';
import type { Access } from '../domain/spec.ts';
import type { ClusterWorker } from './cluster-worker.ts';
import { reviveBackgroundWorker, startBackgroundWorker } from './embedded/background.ts';
import { hasDatabase } from './embedded/database.ts';
import { missingHere } from './embedded/environment.ts';
import { servingFolder, workerRecord } from './embedded/layout.ts';
import { openLink } from './link.ts';
import { presentIn } from './local/presence.ts';
import { explain } from './temporal/connection.ts';
import { configuredEndpoint, uiUrlOf } from './temporal/endpoint.ts';
import { type OpenUpgrade, openUpgrades, recentPollers } from './temporal/lookups.ts';
import { registerSearchAttributes } from './temporal/search-attributes.ts';

export interface Serving {
  stop(): Promise<void>;
}

/** Temporal as a command sees it, wherever it runs. */
export interface TemporalService {
  /** Its calls give up after 30 s, unless the caller sets a deadline. */
  client: Client;
  embedded: boolean;
  address: string;
  /** Undefined where the Web UI's address is not known. */
  uiUrl(workflowId?: string): string | undefined;
  registerSearchAttributes(): Promise<void>;
  openUpgrades(): Promise<OpenUpgrade[]>;
  /** Exact for the embedded server. Any other service takes over a minute to notice a dead worker. */
  workerAlive(cluster: ClusterIdentity): Promise<boolean>;
  /**
   * Starts a new background worker for the cluster, with this process's environment, and returns once it polls. Does
   * nothing on a configured service, where `belay worker` runs the workers.
   */
  startWorker(cluster: ClusterIdentity, access: Access): Promise<void>;
  /** Like startWorker, but only if the last worker has died, and with that worker's credentials and variables. */
  reviveWorker(cluster: ClusterIdentity, recordedAccess: Access, checkEnvironment: () => void): Promise<void>;
  /** The last background worker's credentials, and those of its variables that are unset here. It may be dead. */
  lastWorker(cluster: ClusterIdentity): { access?: Access; missingVariables: string[] };
  /** Runs a worker in this process. `stop` throws if the worker has failed. */
  serve(cluster: ClusterIdentity, open: OpenDrivers): Promise<Serving>;
  serveFleet(owner: ClusterIdentity, drivers: FleetDrivers): Promise<Serving>;
  close(): Promise<void>;
}

/** False if there can be no upgrade to show, so a read-only command need not start a server. */
export function hasTemporalState(): boolean {
  return configuredEndpoint() !== undefined || hasDatabase();
}

/** The configured service, or else the embedded server, started if need be. It never starts a worker. */
export async function connectTemporal(): Promise<TemporalService> {
  const link = await openLink();
  const { endpoint, client, server } = link;
  const explained = <T>(call: Promise<T>): Promise<T> =>
    call.catch((error: unknown) => Promise.reject(explain(endpoint, error)));

  return {
    client,
    embedded: endpoint.embedded,
    address: endpoint.options.address,
    uiUrl: (workflowId) => uiUrlOf(endpoint, workflowId),
    registerSearchAttributes: () => explained(registerSearchAttributes(client)),
    openUpgrades: () => explained(openUpgrades(client)),

    async workerAlive(cluster) {
      if (server) return presentIn(servingFolder(cluster)).length > 0;
      return (await explained(recentPollers(client, cluster))).length > 0;
    },

    async startWorker(cluster, access) {
      if (server) await startBackgroundWorker(client, { server, cluster, access });
    },

    async reviveWorker(cluster, access, checkEnvironment) {
      if (server) await reviveBackgroundWorker(client, { server, cluster, access }, checkEnvironment);
    },

    lastWorker(cluster) {
      const last = server && workerRecord(cluster).read();
      return { access: last?.access, missingVariables: missingHere(last?.variables) };
    },

    async serve(cluster, open) {
      // Loaded late, because the SDK's worker is slow to load and most commands never need it.
      const { createClusterWorker } = await import('./cluster-worker.ts');
      return serving(await createClusterWorker(endpoint, cluster, open));
    },

    async serveFleet(owner, drivers) {
      const { createFleetWorker } = await import('./cluster-worker.ts');
      return serving(await createFleetWorker(endpoint, owner, drivers));
    },

    close: () => link.close(),
  };
}

function serving(worker: ClusterWorker): Serving {
  let failure: Error | undefined;
  worker.run().catch((error: unknown) => (failure = error as Error));
  return {
    async stop() {
      const earlierFailure = failure;
      await worker.stop();
      if (earlierFailure) throw earlierFailure;
    },
  };
}
