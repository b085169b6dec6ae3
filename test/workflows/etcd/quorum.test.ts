import { describe, expect, it } from 'vitest';
import { FROM, IMAGES, RKE, Stage, TO } from '../harness.ts';

const THREE = { controlPlanes: 3, workers: 0 };
const STEPS = [
  'gate',
  'kubeadm',
  'stopKubelet',
  'swapRuntime',
  'startKubelet',
  'containers',
  'image',
  'reboot',
  'etcd',
  'prove',
  'mend',
];
const deadlinesMs = Object.fromEntries(STEPS.map((step) => [step, 2000]));
const CP2_IS_DOWN = { kind: 'blocked', message: expect.stringContaining('etcd is not healthy at cp2') };
const NEW_RUNTIME = { runtime: { version: '2.1.4' } };

/** In the very moment of that change, once. */
function on(stage: Stage, change: string, act: () => unknown) {
  const { changes } = stage.site;
  const push = changes.push.bind(changes);
  const record = (each: string) => {
    if (each === change && !changes.includes(change)) act();
    return push(each);
  };
  Object.defineProperty(changes, 'push', { value: record, configurable: true });
}

describe('a member that fails after the gate', () => {
  it.each([
    ['kubeadm', 'etcd-snapshot', 'kubeadm', 'serving', {}, {}],
    ['stopKubelet', 'cordon', 'stop-kubelet', 'serving', {}, {}],
    ['runtime', 'stop-kubelet', 'swap-runtime', 'serving', {}, NEW_RUNTIME],
    ['startKubelet', 'stop-kubelet', 'start-kubelet', 'serving', {}, {}],
    ['startKubelet', 'swap-runtime', 'start-kubelet', 'unproved', {}, NEW_RUNTIME],
    ['reboot', 'start-kubelet', 'reboot', 'unproved', {}, { reboot: 'always' }],
    ['containers', 'snapshot', 'replace-control-plane', 'serving', RKE.shape, RKE.spec],
    ['image', 'cordon', 'stage-image', 'serving', IMAGES.shape, IMAGES.spec],
    ['reboot', 'stage-image', 'reboot', 'unproved', IMAGES.shape, IMAGES.spec],
  ])(
    'holds the step %s after %s, so there is no %s, and the node is left %s with its kubelet running',
    async (step, moment, disruption, left, shape, spec) => {
      const stage = new Stage({ ...shape, ...THREE });
      on(stage, `cp1 ${moment}`, () => (stage.node('cp2').etcdRuns = false));
      const upgrade = await stage.start({ ...spec, deadlinesMs });

      expect(await upgrade.haltsOn('cp1')).toMatchObject({ left, failure: { step, ...CP2_IS_DOWN } });
      expect(stage.changesOn('cp1')).toContain(moment);
      expect(stage.changesOn('cp1')).not.toContain(disruption);
      expect(stage.node('cp1').kubelet).toMatchObject({
        healthy: true,
        version: moment === 'start-kubelet' ? TO : FROM,
      });
      expect(stage.cordoned).toEqual(left === 'serving' ? [] : ['cp1']);

      stage.node('cp2').etcdRuns = true;
      await upgrade.signal('retry', 'cp1');
      await stage.until('cp2 snapshot');
      expect(stage.changesOn('cp1')).toContain(disruption);
      expect(stage.node('cp1')).toMatchObject({ kubelet: { version: TO }, unschedulable: false });
      await upgrade.handle.terminate();
    },
  );

  it('holds the restart of host etcd, whose member is then known to be as it was', async () => {
    const stage = new Stage({ ...THREE, hostEtcd: '3.5.16' });
    const [cp1, cp2] = [stage.node('cp1'), stage.node('cp2')];
    let looks = 0;
    // The gate is passed once more after the snapshot, with two looks at the members.
    on(stage, 'cp1 etcd-snapshot', () => {
      Object.defineProperty(cp2, 'etcdIsHealthy', { get: () => ++looks <= 2 });
    });
    const upgrade = await stage.start({ to: undefined, etcd: { version: '3.5.30' }, deadlinesMs });
    expect(await upgrade.haltsOn('cp1')).toMatchObject({
      left: 'serving',
      failure: { step: 'etcd', ...CP2_IS_DOWN },
    });
    expect(cp1.etcdVersion).toBe('3.5.16');
  });

  it('does not keep a new worker from attaching to a job that has begun', async () => {
    const stage = new Stage(THREE);
    stage.node('cp1').heldSteps.add('stop-kubelet');
    const upgrade = await stage.start({ deadlinesMs: { ...deadlinesMs, stopKubelet: 60_000 } });
    await stage.until('cp1 stop-kubelet');
    await stage.stop();
    stage.node('cp2').etcdRuns = false;
    stage.node('cp1').heldSteps.clear();
    await stage.serve();
    expect(await upgrade.haltsOn('cp1')).toMatchObject({ failure: { step: 'startKubelet', ...CP2_IS_DOWN } });
  });

  it('holds a rollback, which leaves the kubelet running and the node cordoned', async () => {
    const stage = new Stage(THREE);
    stage.node('cp1').plant('kubelet-unhealthy');
    on(stage, 'cp1 start-kubelet', () => (stage.node('cp2').etcdRuns = false));
    const upgrade = await stage.start({ deadlinesMs });
    expect(await upgrade.haltsOn('cp1')).toMatchObject({
      left: 'unproved',
      recoveryFailure: { step: 'startKubelet', ...CP2_IS_DOWN },
    });
    expect(stage.changesOn('cp1').slice(-3)).toEqual(['swap-runtime', 'cordon', 'revive-kubelet']);
    expect([stage.node('cp1').kubelet?.version, stage.cordoned]).toEqual([TO, ['cp1']]);
  });
});

it('a look that lists no members lets no disruption begin', async () => {
  const stage = new Stage(THREE);
  on(stage, 'cp1 cordon', () => {
    stage.node('cp2').etcdRuns = false;
    stage.node('cp1').failingListings = 1;
  });
  const upgrade = await stage.start({ deadlinesMs });
  expect(await upgrade.haltsOn('cp1')).toMatchObject({ failure: { step: 'stopKubelet', ...CP2_IS_DOWN } });
  expect(stage.changesOn('cp1')).not.toContain('stop-kubelet');
});

describe('a node is put back', () => {
  it.each([
    ['whose member is a host service, though another is down', { hostEtcd: '3.5.30' }, { etcdRuns: false }],
    ['while the other members have an alarm', {}, { etcdAlarms: ['memberID:1 alarm:NOSPACE'] }],
  ])('%s', async (_, shape, failure) => {
    const stage = new Stage({ ...THREE, ...shape });
    stage.node('cp1').plant('kubelet-unhealthy');
    on(stage, 'cp1 start-kubelet', () => Object.assign(stage.node('cp2'), failure));
    const upgrade = await stage.start({ runtime: { version: '1.7.27' }, deadlinesMs });
    expect(await upgrade.haltsOn('cp1')).toMatchObject({ result: 'rolled-back', kubeletVersion: FROM });
  });

  it.each([
    ['whose own member is down, though another is too', 3, ['cp1', 'cp2']],
    ['while the other members keep a majority', 5, ['cp2']],
    ['where no quorum is left to lose', 3, ['cp2', 'cp3']],
  ])('%s', async (_, controlPlanes, down) => {
    const stage = new Stage({ controlPlanes, workers: 0 });
    stage.node('cp1').plant('kubelet-unhealthy');
    on(stage, 'cp1 start-kubelet', () => down.forEach((name) => (stage.node(name).etcdRuns = false)));
    const upgrade = await stage.start({ deadlinesMs });
    expect(await upgrade.haltsOn('cp1')).toMatchObject({ result: 'rolled-back', kubeletVersion: FROM });
  });
});

describe('a repair', () => {
  it('drains and reboots the host of the member that is itself down', async () => {
    const stage = new Stage(THREE);
    stage.node('cp1').strike('kubepods-slice-missing', 'reboot');
    stage.node('cp1').etcdRuns = false;
    expect(await (await stage.repair({ reboot: 'if-needed', deadlinesMs })).ending()).toBe('done');
    expect(stage.changesOn('cp1')).toContain('reboot');
  });

  it('takes a member that it cannot ask for one that votes, while the one other member has a quorum', async () => {
    const stage = new Stage(THREE);
    stage.node('cp1').plant('runtime-not-restarted');
    stage.node('cp1').etcdVersion = undefined;
    stage.node('cp2').etcdRuns = false;
    const repair = await stage.repair({ deadlinesMs });
    expect(await repair.haltsOn('cp1')).toMatchObject({ failure: CP2_IS_DOWN });
  });

  it('restarts a runtime that gives no answer, though another member is down', async () => {
    const stage = new Stage(THREE);
    stage.node('cp1').runtime.answers = false;
    stage.node('cp2').etcdRuns = false;
    const repair = await stage.repair({ deadlinesMs });
    await repair.reaches('done');
    expect(stage.changesOn('cp1')).toContain('swap-runtime');
  });

  it('restarts no runtime under a member that the quorum needs', async () => {
    const stage = new Stage(THREE);
    stage.node('cp1').plant('runtime-not-restarted');
    stage.node('cp2').etcdRuns = false;
    const repair = await stage.repair({ deadlinesMs });
    expect(await repair.haltsOn('cp1')).toMatchObject({ left: 'serving', failure: CP2_IS_DOWN });
    expect(stage.changesOn('cp1')).not.toContain('swap-runtime');
  });
});
