import type { FleetDrivers } from '../../domain/drivers/fleet.ts';
import { plainActivity } from '../execution/wrapper.ts';
import { findWindow } from '../rollout/schedule.ts';
import { watchGates } from './gates.ts';
import { notifyOfFleet } from './notify.ts';
import { serveCluster, watchClusters } from './watch.ts';

export type FleetActivities = ReturnType<typeof createFleetActivities>;

/** The activities on a fleet's own task queue. Stored histories contain these keys, so never rename one. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- this table defines the type
export function createFleetActivities(drivers: FleetDrivers) {
  return {
    findWindow: plainActivity(findWindow),
    serveCluster: plainActivity(serveCluster.bind(undefined, drivers)),
    watchClusters: plainActivity(watchClusters.bind(undefined, drivers)),
    watchGates: plainActivity(watchGates.bind(undefined, drivers)),
    notifyOfFleet: plainActivity(notifyOfFleet.bind(undefined, drivers)),
  };
}
