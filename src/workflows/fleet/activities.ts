import { proxyActivities, type ActivityOptions } from '@temporalio/workflow';
import type { FleetActivities } from '../../activities/fleet/index.ts';
import { HEARTBEAT_TIMEOUT_MS } from '../../domain/spec.ts';

/** These activities return what goes wrong as a value, so a failure means a dead Temporal worker: try again. */
export function fleetActivities(summary: string, options: Partial<ActivityOptions> = {}): FleetActivities {
  return proxyActivities<FleetActivities>({
    summary,
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    startToCloseTimeout: '8 days',
    retry: { initialInterval: '1s', maximumInterval: '10s' },
    ...options,
  });
}
