// A plan of each operation and layout, from the real planners.
import { examineCluster } from '../../../src/activities/operations/repair/plan.ts';
import { planRestore } from '../../../src/activities/operations/restore/plan.ts';
import { planUpgrade } from '../../../src/activities/operations/upgrade/plan.ts';
import type { Plan } from '../../../src/domain/plan/plan.ts';
import { DEFAULT_SPEC, type Spec } from '../../../src/domain/spec.ts';
import { simulatedDrivers } from '../../../src/simulator/drivers.ts';
import { Site, type SiteShape } from '../../../src/simulator/site.ts';

const TO = '1.34.3';

export interface Operation {
  shape?: Partial<SiteShape>;
  spec: Partial<Spec>;
  look?: typeof planUpgrade;
  prepare?: (site: Site) => void;
}

export const OPERATIONS: Record<string, Operation> = {
  'an upgrade': { spec: { to: TO } },
  'an upgrade with a limit, approvals and a failure budget': {
    shape: { workers: 3 },
    spec: { to: TO, limit: ['workers', 'cp1'], approval: { drain: 'all', uncordon: 'all' }, maxFailures: 1 },
  },
  'several hops, with etcd as a host service': {
    shape: { version: '1.29.4', hostEtcd: '3.5.16' },
    spec: { to: TO, via: ['1.30.1', '1.31.1', '1.32.1', '1.33.1'], etcd: { version: '3.5.26' } },
  },
  'an upgrade of RKE1': {
    shape: { kind: 'rke', runtime: { name: 'docker', version: '20.10.24' } },
    spec: { to: TO, rkeVersion: `v${TO}-rancher1-1` },
  },
  'new images with no way back': {
    shape: { kind: 'immutable' },
    spec: { to: TO, image: { stage: 'stage' }, approval: { uncordon: 'all' } },
  },
  'a repair': {
    spec: { pollIntervalMs: 1 },
    look: examineCluster,
    prepare: (site) => site.machines.forEach((machine) => machine.plant('runtime-not-restarted')),
  },
  'a restore': {
    shape: { version: TO },
    spec: {},
    look: (drivers, _, options) => planRestore(drivers, 'first', options),
    prepare(site) {
      keepRestorePoint(site, 'first', 1);
      keepRestorePoint(site, 'rival-point', 2);
    },
  },
};

export async function planOf({ shape, spec: own, look = planUpgrade, prepare }: Operation) {
  const runtime = { name: 'containerd', version: '1.7.24' } as const;
  const site = new Site({ controlPlanes: 1, workers: 1, version: '1.33.4', runtime, beatMs: 0, ...shape });
  prepare?.(site);
  const spec: Spec = { ...DEFAULT_SPEC, ...own };
  const drivers = simulatedDrivers(site)(new AbortController().signal);
  const { plan }: { plan: Plan } = await look(drivers, spec, {
    takeOver: false,
    onProgress: () => undefined,
  });
  return { site, plan, spec };
}

function keepRestorePoint(site: Site, upgradeId: string, takenAtMs: number) {
  const cluster = { uid: site.uid, name: 'demo' };
  const members = [{ name: 'cp1', peerUrls: [], host: 'cp1' }];
  const point = {
    upgradeId,
    cluster,
    takenAtMs,
    round: 1,
    source: 'cp1',
    revision: 1,
    keepers: ['cp1'],
    members,
  };
  for (const machine of site.machines.values())
    Object.assign(machine.preUpgradeBackupOf(upgradeId), { kubeletVersion: '1.33.4' });
  Object.assign(site.machine('cp1').preUpgradeBackupOf(upgradeId), {
    point,
    controlPlane: { version: '1.33.4', images: [] },
  });
}
