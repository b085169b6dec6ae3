import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { describeOutcome } from '../../../src/domain/visit/visit.ts';
import { client, eventually, FROM, Stage, TO } from '../harness.ts';

describe('a node that fails', () => {
  it.each([
    ['kubelet-unhealthy', 'prove'],
    ['runtime-hangs', 'runtime'],
  ] as const)('with %s is put back, halts the rollout, and finishes on retry', async (fault, step) => {
    const stage = new Stage();
    stage.node('w1').plant(fault);
    const upgrade = await stage.start({ deadlinesMs: { [step]: 1000 } });

    expect(await upgrade.haltsOn('w1')).toMatchObject({
      result: 'rolled-back',
      failure: { step, kind: 'node-failed', seen: [expect.any(String)] },
    });
    expect([stage.versions, stage.cordoned, stage.changesOn('w2')]).toEqual([[TO, FROM, FROM], [], []]);

    stage.node('w1').faults.clear();
    await upgrade.signal('retry', 'w1');
    expect(await upgrade.ending()).toBe('done');
    stage.expectNoMark();
  });

  it('keeps a free slot empty while it is being put back', async () => {
    const stage = new Stage({ workers: 4 });
    const [w2, w3] = [stage.node('w2'), stage.node('w3')];
    w2.plant('kubelet-unhealthy');
    w3.heldSteps.add('start-kubelet');
    const upgrade = await stage.start({ maxUnavailable: 2, deadlinesMs: { prove: 1500 } });
    await stage.until('w2 start-kubelet');
    w2.heldSteps.add('stop-kubelet');
    await eventually(async () => expect((await upgrade.status()).reason).toContain('as w2 has failed'));

    w3.heldSteps.clear();
    await eventually(async () => expect((await upgrade.status()).done).toBe(3));
    w2.heldSteps.clear();
    expect(await upgrade.haltsOn('w2')).toMatchObject({ result: 'rolled-back' });
    expect(stage.changesOn('w4')).toEqual([]);
  });

  it('and cannot be put back stays cordoned, also when it is skipped', async () => {
    const stage = new Stage();
    const w1 = stage.node('w1');
    w1.heldSteps.add('start-kubelet');
    const upgrade = await stage.start({ maxUnavailable: 2, deadlinesMs: { prove: 1000, runtime: 1000 } });
    await stage.until('w1 start-kubelet');
    Object.defineProperty(w1.runtime, 'answers', { get: () => false, set: () => undefined });
    w1.heldSteps.clear();

    expect(await upgrade.haltsOn('w1')).toMatchObject({
      left: 'unproved',
      recoveryFailure: { step: 'runtime' },
    });
    await upgrade.signal('skip', { node: 'w1', by: 'test' });
    expect(await upgrade.handle.result()).toMatchObject({
      state: 'incomplete',
      remains: [expect.stringContaining('the cordon of w1')],
    });
    expect(stage.cordoned).toEqual(['w1']);
  });

  it('in its drain is uncordoned untouched, with the pod and the budget named', async () => {
    const stage = new Stage();
    stage.node('w1').plant('drain-blocked');
    const upgrade = await stage.start({ deadlinesMs: { drain: 300 } });
    expect(await upgrade.haltsOn('w1')).toMatchObject({
      left: 'serving',
      failure: { message: expect.stringMatching(/shop\/web-\d+ is held by PodDisruptionBudget shop\/web/) },
    });
    expect(stage.changesOn('w1')).toEqual(['snapshot', 'cordon', 'uncordon']);
  });

  it('in the drain of a control plane is not said to be as it was, as kubeadm has run', async () => {
    const stage = new Stage();
    stage.node('cp1').plant('drain-blocked');
    stage.site.addPod('cp1', 'web', { controller: { kind: 'ReplicaSet', name: 'web' } });
    const upgrade = await stage.start({ deadlinesMs: { drain: 300 } });
    expect(describeOutcome('cp1', await upgrade.haltsOn('cp1'))).toBe(
      'cp1 is in service on its old kubelet, and its control plane stays upgraded',
    );
  });

  it('in the checks at its turn is left as it was, unless that blocker was overridden', async () => {
    const stage = new Stage();
    stage.node('w1').plant('disk-fills');
    const upgrade = await stage.start();
    expect(await upgrade.haltsOn('w1')).toMatchObject({ left: 'serving', failure: { id: 'disk-too-full' } });
    expect(stage.changesOn('w1')).toEqual([]);
    expect(stage.site.podsOn('w1').filter(({ isProbePod }) => isProbePod)).toEqual([]);

    const despite = new Stage();
    despite.node('w1').plant('disk-fills');
    expect(await (await despite.start({ ignore: ['disk-too-full'] })).ending()).toBe('done');
  });

  it("in the control plane's kubeadm keeps its kubelet, and cannot be skipped", async () => {
    const stage = new Stage();
    stage.node('cp1').plant('kubeadm-fails');
    const upgrade = await stage.start();
    expect(await upgrade.haltsOn('cp1')).toMatchObject({ left: 'serving', failure: { step: 'kubeadm' } });
    await upgrade.signal('skip', 'cp1');
    expect((await upgrade.status()).state).toBe('halted');
    expect(stage.changesOn('cp1')).not.toContain('stop-kubelet');
  });
});

describe('where belay cannot look', () => {
  it('an outage longer than the deadline fails no node', async () => {
    const stage = new Stage();
    stage.node('w1').heldSteps.add('start-kubelet');
    const upgrade = await stage.start({ deadlinesMs: { prove: 1000 } });
    await stage.until('w1 start-kubelet');
    stage.site.apiDownUntilMs = Date.now() + 3000;
    stage.node('w1').heldSteps.clear();
    expect(await upgrade.ending()).toBe('done');
  });

  it('an outage that lasts halts the rollout with no rollback', async () => {
    const stage = new Stage();
    stage.node('w1').heldSteps.add('start-kubelet');
    const upgrade = await stage.start({ deadlinesMs: { unreachable: 300 } });
    await stage.until('w1 start-kubelet');
    stage.site.apiDownUntilMs = Infinity;
    stage.node('w1').heldSteps.clear();

    expect(await upgrade.haltsOn('w1')).toMatchObject({ left: 'unproved', failure: { kind: 'unreachable' } });
    expect([stage.node('w1').kubelet?.version, stage.cordoned]).toEqual([TO, ['w1']]);

    stage.site.apiDownUntilMs = 0;
    await upgrade.signal('retry', 'w1');
    expect(await upgrade.ending()).toBe('done');
    expect(stage.node('w1').backups.get(upgrade.id)?.kubeletVersion).toBe(FROM);
  });

  it('a worker that is away for longer than the deadline attaches to the same job', async () => {
    const stage = new Stage();
    stage.node('cp1').heldSteps.add('kubeadm');
    const upgrade = await stage.start({ deadlinesMs: { kubeadm: 1000 } });
    await stage.until('cp1 kubeadm');
    await stage.stop();
    await sleep(1500);
    stage.node('cp1').heldSteps.clear();
    await stage.serve();
    expect(await upgrade.ending()).toBe('done');
    expect(stage.changesOn('cp1').filter((change) => change === 'kubeadm')).toHaveLength(1);
  });

  it("a node's workflow that someone terminated is noticed, and its node counts as unproved", async () => {
    const stage = new Stage();
    stage.node('w1').heldSteps.add('stop-kubelet');
    const upgrade = await stage.start();
    await stage.until('w1 stop-kubelet');
    await client.workflow.getHandle(`${upgrade.id}/workers/w1`).terminate();
    expect(await upgrade.haltsOn('w1')).toMatchObject({ left: 'unproved', failure: { step: 'stopKubelet' } });
  });
});

it('a node whose address has come to lead to another machine is not touched', async () => {
  const stage = new Stage();
  stage.node('cp1').heldSteps.add('start-kubelet');
  const upgrade = await stage.start();
  await stage.until('cp1 start-kubelet');
  stage.node('w1').standIn = 'another';
  stage.node('cp1').heldSteps.clear();

  expect(await upgrade.haltsOn('w1')).toMatchObject({
    failure: { kind: 'blocked', message: expect.stringContaining('answers with machine id another') },
  });
  expect([stage.versions, stage.cordoned, stage.changesOn('w1')]).toEqual([[TO, FROM, FROM], [], []]);
});
