import type { OpenDrivers } from '../domain/drivers/index.ts';
import { DEFAULT_SPEC, type Spec } from '../domain/spec.ts';
import { simulatedDrivers } from '../simulator/drivers.ts';
import { dealFaults, FAULTS, type FaultChoice } from '../simulator/faults.ts';
import { Site } from '../simulator/site.ts';

export interface Simulation {
  open: OpenDrivers;
  spec: Spec;
  /** Fixes the node's faults as an operator would, and says how. Undefined if there is nothing to fix. */
  clearFaults(node: string): string | undefined;
}

/** Short deadlines, so the demo is quick to watch. */
const SPEC: Spec = {
  ...DEFAULT_SPEC,
  to: '1.34.3',
  deadlinesMs: { ...DEFAULT_SPEC.deadlinesMs, drain: 4000, runtime: 4000, prove: 8000, mend: 8000 },
  pollIntervalMs: 100,
  settleMs: 500,
};

const CONTAINERD = { name: 'containerd', version: '1.7.24' } as const;
const CRIO = { name: 'cri-o', version: '1.33.2' } as const;

/** A small cluster is slowed down so that a viewer can follow it. */
const VISIBLE_BEAT_MS = 250;
const MOST_NODES_TO_WATCH = 20;

/** The demo's cluster. */
export function simulate(options: { nodes: number; seed: number; faults: FaultChoice }): Simulation {
  const { nodes, seed, faults } = options;
  const isSmall = nodes <= MOST_NODES_TO_WATCH;
  const controlPlanes = isSmall ? 1 : 3;
  const beatMs = isSmall ? VISIBLE_BEAT_MS : 0;
  // Only CRI-O can have its OCI runtime switched under its containers.
  const runtime = faults === 'all' ? CRIO : CONTAINERD;
  const site = new Site({
    controlPlanes,
    workers: nodes - controlPlanes,
    version: '1.33.4',
    runtime,
    beatMs,
  });
  const workers = [...site.machines.values()].filter(({ role }) => role === 'worker');
  for (const [machine, fault] of dealFaults(faults, workers, seed)) machine.plant(fault);

  return {
    open: simulatedDrivers(site),
    spec: { ...SPEC, maxUnavailable: Math.ceil(nodes / MOST_NODES_TO_WATCH) },
    clearFaults(node) {
      const planted = site.machine(node).faults;
      const fixed = [...planted].flatMap((fault) =>
        FAULTS[fault].byHand && planted.delete(fault) ? FAULTS[fault].byHand : [],
      );
      return fixed.length > 0 ? fixed.join(' ') : undefined;
    },
  };
}
