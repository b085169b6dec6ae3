import { expect, it, onTestFinished, vi } from 'vitest';
import { planUpgrade } from '../../../src/activities/operations/upgrade/plan.ts';
import { startUpgrade } from '../../../src/client/upgrades/start.ts';
import { withTemporal } from '../../../src/client/upgrades/temporal.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { simulatedDrivers } from '../../../src/simulator/drivers.ts';
import { address, client, eventually, FROM, Stage, TO, Upgrade } from '../harness.ts';

const addPod = ({ site }: Stage, node: string, name: string, fields = {}) =>
  site.addPod(node, name, { usesEmptyDir: true, controller: { kind: 'StatefulSet', name }, ...fields });
const uidsOn = ({ site }: Stage, node: string) => site.podsOn(node).map(({ uid }) => uid);
const haltFor = (workload: string, { id }: Upgrade) => ({
  step: 'drain',
  kind: 'blocked',
  id: 'emptydir-data-unconfirmed',
  message: `the drain would delete emptyDir data that the confirmed plan did not name: ${workload}`,
  remedy: expect.stringContaining(`belay accept-loss ${workload} ${id}`),
});

/** Lets `meanwhile` happen after the plan, and before the first drain. */
async function startThen(stage: Stage, meanwhile: () => unknown, tuning = {}) {
  stage.node('cp1').heldSteps.add('snapshot');
  const upgrade = await stage.start(tuning);
  meanwhile();
  stage.node('cp1').heldSteps.clear();
  return upgrade;
}

it('a workload that the plan named is evicted, also from the node that it has moved to', async () => {
  const stage = new Stage();
  const cache = addPod(stage, 'w1', 'cache');
  expect(await (await stage.start()).ending()).toBe('done');
  expect(stage.site.podsOf('cache')).toMatchObject([{ node: 'w1', usesEmptyDir: true }]);
  expect(uidsOn(stage, 'w1')).not.toContain(cache.uid);
});

it('one that came later halts the drain with no pod evicted, until its own loss is accepted', async () => {
  const stage = new Stage();
  const upgrade = await startThen(stage, () => addPod(stage, 'w1', 'uploads'));
  const before = uidsOn(stage, 'w1');
  const failure = haltFor('kube-system/StatefulSet/uploads', upgrade);
  expect(await upgrade.haltsOn('w1')).toMatchObject({ left: 'serving', failure });
  expect([uidsOn(stage, 'w1'), stage.cordoned, stage.versions]).toEqual([before, [], [TO, FROM, FROM]]);

  await upgrade.signal('accept-loss', { workloads: ['kube-system/StatefulSet/other'] });
  await upgrade.signal('retry', 'w1');
  expect(await client.workflow.getHandle(await retryOf(upgrade, 'w1')).result()).toMatchObject({ failure });
  await upgrade.reaches('halted');

  await upgrade.signal('accept-loss', { workloads: ['kube-system/StatefulSet/uploads'] });
  await upgrade.signal('retry', 'w1');
  expect(await upgrade.ending()).toBe('done');
});

function retryOf({ id }: Upgrade, node: string) {
  return eventually(
    async () => (await client.workflow.getHandle(`${id}/workers/${node}/try-2`).describe()).workflowId,
  );
}

it('drain.deleteEmptyDirData accepts any', async () => {
  const stage = new Stage({ workers: 1 });
  const drain = { ...DEFAULT_SPEC.drain, deleteEmptyDirData: true };
  const upgrade = await startThen(stage, () => addPod(stage, 'w1', 'uploads'), { drain });
  expect(await upgrade.ending()).toBe('done');
});

it("a Job's pod is waited for", async () => {
  const stage = new Stage({ workers: 1 });
  let job;
  const upgrade = await startThen(stage, () => {
    job = addPod(stage, 'w1', 'export', { controller: { kind: 'Job', name: 'export' } });
  });
  await eventually(async () => {
    const { raw } = await client.workflow.getHandle(`${upgrade.id}/workers/w1`).describe();
    expect(String(raw.pendingActivities[0].heartbeatDetails.payloads[0].data)).toContain('Job/export');
  });
  expect(uidsOn(stage, 'w1')).toContain(job.uid);
  job.finished = true;
  expect(await upgrade.ending()).toBe('done');
});

it('a rollback keeps it too', async () => {
  const stage = new Stage();
  const upgrade = await stage.start({ approval: { drain: 'all' } });
  for (const name of ['cp1', 'w1']) await upgrade.signal('approve', name);
  await eventually(async () => expect((await upgrade.status()).done).toBe(2));
  const uploads = addPod(stage, 'w1', 'uploads');
  await upgrade.signal('rollback', 'w1');
  expect(await upgrade.haltsOn('w1')).toMatchObject({
    failure: haltFor('kube-system/StatefulSet/uploads', upgrade),
  });
  expect(uidsOn(stage, 'w1')).toContain(uploads.uid);
});

it('an upgrade whose plan has no list evicts the pods that are older than it, and no other', async () => {
  const stage = new Stage();
  const old = addPod(stage, 'cp1', 'old', { createdAtMs: Date.now() - 60_000 });
  const spec = { ...DEFAULT_SPEC, to: TO, pollIntervalMs: 20, settleMs: 0 };
  const drivers = simulatedDrivers(stage.site)(new AbortController().signal);
  const { plan } = await planUpgrade(drivers, spec, { takeOver: false, onProgress: () => undefined });
  delete plan.emptyDirs;
  vi.stubEnv('TEMPORAL_ADDRESS', address);
  onTestFinished(() => void vi.unstubAllEnvs());
  const upgrade = new Upgrade((await withTemporal((temporal) => startUpgrade(temporal, { plan, spec }))).id);
  addPod(stage, 'w1', 'new', { createdAtMs: Date.now() });
  await stage.serve();

  expect(await upgrade.haltsOn('w1')).toMatchObject({
    failure: haltFor('kube-system/StatefulSet/new', upgrade),
  });
  expect(uidsOn(stage, 'cp1')).not.toContain(old.uid);
});
