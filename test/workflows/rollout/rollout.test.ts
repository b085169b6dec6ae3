import { describe, expect, it } from 'vitest';
import { client, FROM, Stage, TO } from '../harness.ts';

const RESTART = ['stop-kubelet', 'start-kubelet', 'uncordon'];

/** The most nodes that were cordoned at one moment. */
function peakOf(changes: string[]) {
  let out = 0;
  const counts = changes.map((change) => (out += +change.endsWith(' cordon') - +change.endsWith('uncordon')));
  return Math.max(...counts);
}

describe('a healthy cluster', () => {
  it('has kubeadm run before the drain on a control plane, and after it on a worker', async () => {
    const stage = new Stage();
    expect(await (await stage.start()).ending()).toBe('done');
    expect(stage.changesOn('cp1')).toEqual([
      'snapshot',
      'keep-origin',
      'etcd-snapshot',
      'kubeadm',
      'cordon',
      ...RESTART,
    ]);
    expect(stage.changesOn('w1')).toEqual(['snapshot', 'cordon', 'kubeadm', ...RESTART]);
    expect(stage.versions).toEqual([TO, TO, TO]);
    stage.expectNoMark();
  });

  it('loses one control plane at a time, then a canary alone, and then as many workers as are allowed', async () => {
    const stage = new Stage({ controlPlanes: 3, workers: 4 });
    for (const name of ['w2', 'w3']) stage.node(name).heldSteps.add('stop-kubelet');
    const upgrade = await stage.start({ maxUnavailable: 2 });
    await Promise.all([stage.until('w2 stop-kubelet'), stage.until('w3 stop-kubelet')]);
    for (const name of ['w2', 'w3']) stage.node(name).heldSteps.clear();
    await upgrade.ending();

    const { changes } = stage.site;
    const firstWorker = changes.findIndex((change) => change.startsWith('w'));
    expect(changes[firstWorker - 1]).toBe('cp3 uncordon');
    expect([peakOf(changes.slice(0, changes.indexOf('w1 uncordon'))), peakOf(changes)]).toEqual([1, 2]);
  });

  it('keeps a cordon that was there before', async () => {
    const stage = new Stage();
    stage.node('w1').unschedulable = true;
    await (await stage.start()).ending();
    expect([stage.cordoned, stage.versions]).toEqual([['w1'], [TO, TO, TO]]);
  });

  it('keeps each run of its history short, and loses no visit between runs', async () => {
    const stage = new Stage({ workers: 90 });
    const upgrade = await stage.launch({ maxUnavailable: 15 });
    const first = client.workflow.getHandle(upgrade.id, (await upgrade.handle.describe()).runId);
    expect(await upgrade.ending()).toBe('done');

    const { status, historyLength } = await first.describe();
    expect(status.name).toBe('CONTINUED_AS_NEW');
    expect(historyLength).toBeLessThan(1500);
    // Its last run still has the time that a plan of this size is given to replay.
    const { seconds, nanos } = (await client.workflow.getHandle(upgrade.id).describe()).raw.executionConfig
      .defaultWorkflowTaskTimeout;
    expect([Number(seconds), nanos]).toEqual([10, 910_000_000]);
    expect(stage.site.changes.filter((change) => change.endsWith('kubeadm'))).toHaveLength(91);
    expect(peakOf(stage.site.changes)).toBeLessThanOrEqual(15);
  }, 200_000);
});

describe('maxUnavailable', () => {
  it('counts a node that went down after the plan', async () => {
    const stage = new Stage();
    stage.node('cp1').heldSteps.add('start-kubelet');
    const upgrade = await stage.start({ deadlinesMs: { gate: 300 } });
    await stage.until('cp1 start-kubelet');
    stage.node('w2').kubelet = undefined;
    stage.node('cp1').heldSteps.clear();

    expect(await upgrade.haltsOn('w1')).toMatchObject({
      left: 'serving',
      failure: { step: 'gate', message: expect.stringContaining('w2 (not ready)') },
    });
    expect(stage.changesOn('w1')).toEqual([]);
  });
});

describe('a second upgrade', () => {
  it('is refused while the first holds the Lease', async () => {
    const stage = new Stage();
    stage.node('cp1').heldSteps.add('kubeadm');
    const first = await stage.start();
    await stage.until('cp1 kubeadm');
    await expect((await stage.start()).ending()).rejects.toMatchObject({
      cause: { message: expect.stringContaining(first.id) },
    });
    stage.node('cp1').heldSteps.clear();
    expect(await first.ending()).toBe('done');
  });

  it('can take over, and then goes back to the snapshot of the first', async () => {
    const stage = new Stage();
    stage.node('w1').heldSteps.add('start-kubelet');
    const first = await stage.start();
    await stage.until('w1 start-kubelet');
    stage.node('w1').plant('kubelet-unhealthy');

    const second = await stage.start({ deadlinesMs: { prove: 1000 } }, first.id);
    await expect(first.ending()).rejects.toThrow();
    stage.node('w1').heldSteps.clear();
    expect(await second.haltsOn('w1')).toMatchObject({ result: 'rolled-back', kubeletVersion: FROM });
    expect(stage.cordoned).toEqual([]);
  });
});
