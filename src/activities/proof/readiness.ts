import type { Pod } from '../../domain/facts/cluster.ts';
import type { KubeletProcess } from '../../domain/facts/host.ts';
import { formatDuration } from '../../domain/format.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import { readinessLagMs } from '../../domain/proof/readiness.ts';
import { deadlineOf, type Spec } from '../../domain/spec.ts';
import type { Attempt } from '../execution/attempt.ts';

/** A kubelet that has run for longer than this has started its readiness probes. */
const LONGEST_START_MS = 60_000;

/** Delays the proof until the new kubelet has probed the surviving pods, whose Ready was set by the old kubelet. */
export class ReadinessWait {
  private probing?: { instance: string; since: number; isOver?: boolean };

  constructor(
    private readonly attempt: Attempt,
    private readonly spec: Spec,
  ) {}

  /** Call after probe pods have run, so the kubelet has synced its pods. Both timestamps are by the node's clock. */
  problem(pods: Pod[], kubelet: KubeletProcess, leaseRenewedAtMs = 0): Problem | undefined {
    if (this.probing?.instance !== kubelet.instance) {
      const probedForMs = Math.max(0, leaseRenewedAtMs - kubelet.startedAtMs - LONGEST_START_MS);
      this.probing = { instance: kubelet.instance, since: performance.now() - probedForMs };
    }
    const { since, isOver } = this.probing;
    const probes = pods.flatMap(({ readinessProbes = [] }) => readinessProbes);
    // Capped, because some readiness probes take an hour to fail.
    const lagMs = Math.min(readinessLagMs(probes, kubelet), deadlineOf(this.spec, 'prove'));
    if (lagMs === 0 || isOver) return undefined;
    // The pods were read before the wait ended, so only the next look can pass.
    this.probing.isOver = performance.now() - since >= lagMs;
    // This wait is not the node's fault, so it must not use up the deadline.
    this.attempt.restartClock();
    return {
      message: `waiting ${formatDuration(lagMs)} to see whether readiness probes fail under the new kubelet`,
    };
  }
}
