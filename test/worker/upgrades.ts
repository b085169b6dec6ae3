import { onTestFinished } from 'vitest';
import { planUpgrade } from '../../src/activities/operations/upgrade/plan.ts';
import { Temporal } from '../../src/client/upgrades/temporal.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';
import { simulatedDrivers } from '../../src/simulator/drivers.ts';
import { Site } from '../../src/simulator/site.ts';
import { connectTemporal } from '../../src/worker/service.ts';

/** Connects as a command does. */
export async function connect(): Promise<Temporal> {
  const service = await connectTemporal();
  onTestFinished(() => service.close());
  return new Temporal(service);
}

/** A simulated cluster of cp1 and w1, and the plan to upgrade it. */
export async function simulatedUpgrade() {
  const runtime = { name: 'containerd', version: '1.7.24' } as const;
  const site = new Site({ controlPlanes: 1, workers: 1, version: '1.33.4', runtime, beatMs: 0 });
  const open = simulatedDrivers(site);
  const spec = { ...DEFAULT_SPEC, to: '1.34.3', pollIntervalMs: 20, settleMs: 0 };
  const { plan } = await planUpgrade(open(new AbortController().signal), spec, {
    takeOver: false,
    onProgress: () => undefined,
  });
  return { site, open, spec, plan };
}
