import type { OpenDrivers } from '../domain/drivers/index.ts';
import type { DemoOperation } from '../domain/operations/index.ts';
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

/** By the word that `belay demo` takes. */
const MAINTENANCE: Record<Exclude<DemoOperation, 'upgrade'>, Pick<Spec, 'maintenance' | 'reboot'>> = {
  patch: { maintenance: { kind: 'patch' }, reboot: 'if-needed' },
  reboot: { maintenance: { kind: 'reboot' }, reboot: 'always' },
  run: { maintenance: { kind: 'run', command: ['fwupdmgr', 'update'] }, reboot: 'never' },
  renew: { maintenance: { kind: 'renewal' }, reboot: 'never' },
  'rotate-ca': { maintenance: { kind: 'rotation' }, reboot: 'never' },
  'cgroup-v2': { maintenance: { kind: 'migration' }, reboot: 'if-needed' },
};

/** A small cluster is slowed down so that a viewer can follow it. */
const VISIBLE_BEAT_MS = 250;
const MAX_NODES_TO_WATCH = 20;

/** The demo's cluster. */
export function simulate(options: {
  nodes: number;
  seed: number;
  faults: FaultChoice;
  operation?: DemoOperation;
  /** Whether not to slow a small cluster down. */
  isQuick?: boolean;
}): Simulation {
  const { nodes, seed, faults, operation = 'upgrade' } = options;
  const isSmall = nodes <= MAX_NODES_TO_WATCH;
  const controlPlanes = isSmall ? 1 : 3;
  const beatMs = isSmall && !options.isQuick ? VISIBLE_BEAT_MS : 0;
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
  if (operation === 'upgrade') {
    for (const [machine, fault] of dealFaults(faults, workers, seed)) machine.plant(fault);
  } else if (faults !== 'none') {
    if (operation === 'renew') site.machine('cp1').plant('certificate-refused');
    else
      workers[seed % workers.length]?.plant(operation === 'cgroup-v2' ? 'needs-cgroup-v1' : 'drain-blocked');
  }
  [...site.machines.values()].forEach((machine, at) => {
    machine.updates = at % 2 === 0 ? [['openssl', '3.5.4-1']] : [['linux-image', '6.12.57-1']];
  });
  const target = operation === 'upgrade' ? {} : { to: undefined, ...MAINTENANCE[operation] };

  return {
    open: simulatedDrivers(site),
    spec: { ...SPEC, ...target, maxUnavailable: Math.ceil(nodes / MAX_NODES_TO_WATCH) },
    clearFaults(node) {
      const planted = site.machine(node).faults;
      const fixed = [...planted].flatMap((fault) =>
        FAULTS[fault].byHand && planted.delete(fault) ? FAULTS[fault].byHand : [],
      );
      return fixed.length > 0 ? fixed.join(' ') : undefined;
    },
  };
}
