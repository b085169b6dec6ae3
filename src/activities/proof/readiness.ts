import type { Pod } from '../../domain/facts/cluster.ts';
import type { KubeletProcess } from '../../domain/facts/host.ts';
import { formatDuration } from '../../domain/format.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import { readinessLagMs } from '../../domain/proof/readiness.ts';
import { deadlineOf, type Spec } from '../../domain/spec.ts';
import type { Attempt } from '../execution/attempt.ts';

/** A kubelet that has run for longer has surely started its probes. */
const LONGEST_START_MS = 60_000;

/** Holds a proof until the Ready of pods that outlived the old kubelet is the new one's own verdict. */
export class ReadinessWait {
  private probing?: { instance: string; since: number; isOver?: boolean };

  constructor(
    private readonly attempt: Attempt,
    private readonly spec: Spec,
  ) {}

  /** For a kubelet that has run probe pods, and so has taken up its pods. Its start and its lease are by the node's clock. */
  problem(pods: Pod[], kubelet: KubeletProcess, leaseRenewedAtMs = 0): Problem | undefined {
    if (this.probing?.instance !== kubelet.instance) {
      const probedForMs = Math.max(0, leaseRenewedAtMs - kubelet.startedAtMs - LONGEST_START_MS);
      this.probing = { instance: kubelet.instance, since: performance.now() - probedForMs };
    }
    const { since, isOver } = this.probing;
    const probes = pods.flatMap(({ readinessProbes = [] }) => readinessProbes);
    // Some probes take an hour to fail.
    const lagMs = Math.min(readinessLagMs(probes, kubelet), deadlineOf(this.spec, 'prove'));
    if (lagMs === 0 || isOver) return undefined;
    // These pods were read before now, so only the next look counts.
    this.probing.isOver = performance.now() - since >= lagMs;
    // This wait is nothing against the node, so it must not use up the deadline.
    this.attempt.restartClock();
    return {
      message: `the new kubelet's readiness probes have not yet had ${formatDuration(lagMs)} to fail`,
    };
  }
}
