import type { Client } from '@temporalio/client';
import { readSecret } from '../config/secrets.ts';
import type { FleetDrivers } from '../domain/drivers/fleet.ts';
import { integrationsOf } from '../drivers/integrations/integrations.ts';
import { serveForFleet } from './embedded/background.ts';
import type { ServerRecord } from './embedded/layout.ts';

/** By default nothing is started for a cluster: on a team's service, each `belay worker` finds its own. */
export function fleetDrivers(serve: FleetDrivers['serve'] = () => Promise.resolve()): FleetDrivers {
  return {
    integrations: (withheld, signal) =>
      integrationsOf(
        { readSecret, secrets: [{ variable: 'TEMPORAL_API_KEY' }], variables: {}, withheld },
        signal,
      ),
    serve,
  };
}

/** With the embedded server, each cluster gets a process of its own when its turn comes. */
export function backgroundFleetDrivers(client: Client, server: ServerRecord): FleetDrivers {
  return fleetDrivers((cluster, access = {}, isNewTurn) =>
    serveForFleet(client, { server, cluster, access }, isNewTurn),
  );
}
