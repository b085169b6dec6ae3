/** From 1.35 a restarted kubelet keeps a container Ready until its probe has failed often enough. */
import type { ReadinessProbe } from '../facts/cluster.ts';
import type { KubeletProcess } from '../facts/host.ts';
import { minorOf } from '../version.ts';

const CARRIES_READY_OVER_FROM_MINOR = 35;

/** How long after this kubelet has synced its pods their Ready status may still be the old kubelet's. */
export function readinessLagMs(probes: ReadinessProbe[], { version, startedAtMs }: KubeletProcess): number {
  if (version !== undefined && minorOf(version) < CARRIES_READY_OVER_FROM_MINOR) return 0;
  const older = probes.filter((probe) => probe.startedAtMs < startedAtMs);
  return Math.max(0, ...older.map(({ failsWithinMs }) => failsWithinMs));
}
