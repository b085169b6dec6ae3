import { describe, expect, it } from 'vitest';
import { examineCluster } from '../../../src/activities/operations/repair/plan.ts';
import { planUpgrade } from '../../../src/activities/operations/upgrade/plan.ts';
import { DEFAULT_SPEC } from '../../../src/domain/spec.ts';
import { simulatedDrivers } from '../../../src/simulator/drivers.ts';
import { FROM, Stage, TO } from '../harness.ts';

const CAUSE = expect.stringMatching(/^w1 is under disk pressure: /);

describe('a node under pressure', () => {
  it("holds its own gate and every other node's, until that ends", async () => {
    const stage = new Stage();
    stage.node('w1').plant('disk-pressure');
    const upgrade = await stage.start({ deadlinesMs: { gate: 300 } });
    expect(await upgrade.haltsOn('cp1')).toMatchObject({
      left: 'serving',
      failure: { step: 'gate', message: expect.stringContaining('used up by w1 (under disk pressure)') },
    });

    await upgrade.signal('set', { maxUnavailable: 2 });
    await upgrade.signal('skip', 'w2');
    await upgrade.signal('retry', 'cp1');
    await stage.until('cp1 uncordon');
    expect(await upgrade.haltsOn('w1')).toMatchObject({
      left: 'serving',
      failure: { step: 'gate', kind: 'blocked', id: 'node-pressure', cause: CAUSE },
    });
    expect([stage.versions, stage.changesOn('w1')]).toEqual([[TO, FROM, FROM], []]);

    stage.node('w1').faults.clear();
    await upgrade.signal('retry', 'w1');
    expect(await upgrade.ending()).toBe('incomplete');
    expect(stage.versions).toEqual([TO, TO, FROM]);
  });

  it('is passed by as its halt advises', async () => {
    const stage = new Stage();
    stage.node('cp1').heldSteps.add('start-kubelet');
    const upgrade = await stage.start({ deadlinesMs: { gate: 300 } });
    await stage.until('cp1 start-kubelet');
    stage.node('w1').plant('disk-pressure');
    stage.node('cp1').heldSteps.clear();
    expect((await upgrade.haltsOn('w1')).failure.remedy).toMatch(/belay set max-unavailable 2$/);
    await upgrade.signal('set', { maxUnavailable: 2 });
    await upgrade.signal('skip', 'w1');
    expect([await upgrade.ending(), stage.versions]).toEqual(['incomplete', [TO, FROM, TO]]);
  });

  it('that its operator has cordoned holds no other', async () => {
    const stage = new Stage();
    Object.assign(stage.node('w2'), { unschedulable: true }).plant('disk-pressure');
    const upgrade = await stage.start({ limit: ['cp1', 'w1'], deadlinesMs: { gate: 300 } });
    await upgrade.reaches('done');
    expect(stage.versions).toEqual([TO, TO, FROM]);
  });

  it('outside the limit blocks the plan with the remedy for pressure', async () => {
    const { site } = new Stage();
    site.machine('w2').plant('disk-pressure');
    const drivers = simulatedDrivers(site)(new AbortController().signal);
    const spec = { ...DEFAULT_SPEC, to: TO, limit: ['cp1', 'w1'] };
    const { findings } = await planUpgrade(drivers, spec, { takeOver: false, onProgress: () => undefined });
    expect(findings.find(({ id }) => id === 'nodes-out')).toMatchObject({
      severity: 'blocker',
      remedy: expect.stringMatching(/^for w2, free disk space .*; or give --max-unavailable 2$/),
    });
  });

  it('is named as the cause where it fails a later step', async () => {
    const stage = new Stage({ workers: 1 });
    const w1 = stage.node('w1');
    w1.heldSteps.add('start-kubelet');
    const upgrade = await stage.start({ deadlinesMs: { prove: 1000 } });
    await stage.until('w1 stop-kubelet');
    w1.plant('disk-pressure');
    w1.heldSteps.clear();
    expect(await upgrade.haltsOn('w1')).toMatchObject({
      failure: {
        step: 'prove',
        id: 'node-pressure',
        cause: CAUSE,
        remedy: expect.stringMatching(/^free disk space/),
      },
    });
  });

  it('is named by doctor, which blames no kubelet for the probe pods that it turns away', async () => {
    const { site } = new Stage({ workers: 1 });
    site.machine('w1').plant('disk-pressure');
    const spec = {
      ...DEFAULT_SPEC,
      pollIntervalMs: 1,
      deadlinesMs: { ...DEFAULT_SPEC.deadlinesMs, examine: 300 },
    };
    const drivers = simulatedDrivers(site)(new AbortController().signal);
    const { findings, plan } = await examineCluster(drivers, spec, {
      takeOver: false,
      onProgress: () => undefined,
    });
    expect([findings, plan.phases]).toMatchObject([[{ id: 'node-pressure', node: 'w1', cause: CAUSE }], []]);
  });
});
