import type { V1Pod } from '@kubernetes/client-node';

import type { ReadinessProbe } from '../../domain/facts/cluster.ts';
import { timeMs } from './metadata.ts';

/** The readiness probes of the pod's running containers. Undefined if there are none. */
export function readinessProbesOf({ spec, status }: V1Pod): ReadinessProbe[] | undefined {
  const containers = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
  const statuses = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const probes = statuses.flatMap(({ name, state, containerID = '' }) => {
    const probe = containers.find((container) => container.name === name)?.readinessProbe;
    if (!probe || !state?.running) return [];
    const { periodSeconds = 10, timeoutSeconds = 1, failureThreshold = 3 } = probe;
    // The first try comes up to a period late, and each may last until its timeout.
    const seconds =
      periodSeconds + (failureThreshold - 1) * Math.max(periodSeconds, timeoutSeconds) + timeoutSeconds;
    return {
      containerId: containerID.replace(/^[^:]+:\/\//, ''),
      startedAtMs: timeMs(state.running.startedAt) ?? 0,
      failsWithinMs: seconds * 1000,
    };
  });
  return probes.length > 0 ? probes : undefined;
}
