import { describe, expect, it } from 'vitest';
import { FROM, IMAGES, RKE, Stage, TO } from '../harness.ts';

describe('on RKE1', () => {
  it('takes a control plane back that does not get well, and leaves its kubelet alone', async () => {
    const stage = new Stage(RKE.shape);
    stage.node('cp1').plant('control-plane-unhealthy');
    const upgrade = await stage.start({ ...RKE.spec, deadlinesMs: { containers: 500 } });
    expect(await upgrade.haltsOn('cp1')).toMatchObject({
      result: 'rolled-back',
      failure: { step: 'containers' },
    });
    expect(stage.node('cp1').controlPlaneVersion).toBe(FROM);
    expect(stage.changesOn('cp1')).not.toContain('stop-kubelet');

    stage.node('cp1').faults.clear();
    await upgrade.signal('retry', 'cp1');
    expect(await upgrade.ending()).toBe('done');
    expect([stage.node('cp1').controlPlaneVersion, ...stage.versions]).toEqual([TO, TO, TO]);
    stage.expectNoMark();
  });

  it('takes the control plane back with a kubelet that fails, but not once it has been proved', async () => {
    const stage = new Stage(RKE.shape);
    for (const name of ['cp1', 'w1']) stage.node(name).plant('kubelet-unhealthy');
    const upgrade = await stage.start({ ...RKE.spec, deadlinesMs: { prove: 1000 } });
    expect(await upgrade.haltsOn('cp1')).toMatchObject({ result: 'rolled-back', kubeletVersion: FROM });
    expect(stage.node('cp1').controlPlaneVersion).toBe(FROM);

    stage.node('cp1').faults.clear();
    await upgrade.signal('retry', 'cp1');
    await expect.poll(() => upgrade.haltsOn('w1'), { timeout: 30_000 }).toBeDefined();
    await upgrade.signal('rollback', 'cp1');
    await expect
      .poll(() => upgrade.haltsOn('cp1'), { timeout: 30_000 })
      .toMatchObject({ result: 'rolled-back' });
    expect([stage.node('cp1').controlPlaneVersion, stage.versions[0]]).toEqual([TO, FROM]);
  });
});

describe('an immutable node', () => {
  it('is drained, given its image and rebooted, and has its kubelet started', async () => {
    const stage = new Stage(IMAGES.shape);
    expect(await (await stage.start(IMAGES.spec)).ending()).toBe('done');
    expect(stage.changesOn('w1').join(' ')).toMatch(
      /cordon .*kubeadm stage-image reboot revive-kubelet uncordon$/,
    );
    expect(stage.versions).toEqual([TO, TO]);
  });

  it.each([
    ['goes back to its old image', IMAGES.spec.image, { result: 'rolled-back', kubeletVersion: FROM }, []],
    ['stays cordoned with no command for that', { stage: 'stage' }, { left: 'unproved' }, ['w1']],
  ])('that fails its proof %s', async (_, image, outcome, cordoned) => {
    const stage = new Stage(IMAGES.shape);
    stage.node('w1').plant('kubelet-unhealthy');
    const upgrade = await stage.start({ image, deadlinesMs: { prove: 1000 } });
    expect(await upgrade.haltsOn('w1')).toMatchObject(outcome);
    expect(stage.cordoned).toEqual(cordoned);
  });
});
