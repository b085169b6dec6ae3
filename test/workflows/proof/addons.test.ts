import { describe, expect, it } from 'vitest';
import { simulatedDrivers } from '../../../src/simulator/drivers.ts';
import { eventually, FROM, Stage, TO } from '../harness.ts';

const QUICK = { deadlinesMs: { prove: 1500, workloads: 1500 } };
const NO_ROOM = { ready: false, finished: true, notReadyReason: 'OutOfpods' };

/** Serves the stage's cluster with some of its answers changed. */
async function staged(shape, change) {
  const stage = new Stage(shape);
  await stage.serve((signal) => {
    const drivers = simulatedDrivers(stage.site)(signal);
    const { pods, reach = () => true, onNode = (pod) => pod } = change(stage);
    const listed = drivers.cluster.pods.onNode;
    Object.assign(drivers.cluster.pods, pods, { onNode: async (name) => (await listed(name)).map(onNode) });
    const host = (node) => {
      const own = drivers.host(node);
      own.machine.reach = async (_, targets) =>
        targets.filter(({ kind }) => reach(stage.node(node.name), kind));
      return own;
    };
    return { ...drivers, host };
  });
  return stage;
}

const podOn = (node, fields = {}) => ({
  ...{ namespace: 'kube-system', name: `addon-${node}`, uid: node, node },
  ...{ ready: true, containerIds: ['first'], ...fields },
});
const crashing = (node) => podOn(node, { ready: false, notReadyReason: 'CrashLoopBackOff' });
const rollout = (pods, fields = {}) => ({
  ...{ isObserved: true, isComplete: true, wanted: pods.length, updated: pods.length, pods, ...fields },
});
const withAddon = (name, now) => (stage) => ({
  pods: { ofAddon: async (addon) => (addon === name ? now(stage) : undefined) },
});

describe('after kubeadm', () => {
  it.each([
    ['coredns', 'crashes beside an old pod that answers', () => rollout([podOn('cp1'), crashing('w1')])],
    [
      'kube-proxy',
      'is ready only between its exits',
      () => rollout([podOn('w1', { containerIds: [crypto.randomUUID()] })]),
    ],
    ['kube-proxy', 'is not rolled out', () => rollout([], { isComplete: false, wanted: 3 })],
    ['coredns', 'has not been seen by its controller', () => rollout([podOn('cp1')], { isObserved: false })],
  ])('a %s that %s halts the upgrade before any drain', async (name, _, now) => {
    const stage = await staged({}, withAddon(name, now));
    const upgrade = await stage.start({ ...QUICK, settleMs: 100 });
    expect(await upgrade.haltsOn('cp1')).toMatchObject({
      left: 'serving',
      hasNewControlPlane: true,
      failure: { step: 'addons', id: 'addon-not-ready', message: expect.stringContaining(name) },
    });
    expect(stage.site.changes.filter((change) => change.includes('cordon'))).toEqual([]);
    expect(stage.versions).toEqual([FROM, FROM, FROM]);
  });

  it('a large cluster goes on once enough pods of kube-proxy are new and well', async () => {
    const pods = Array.from({ length: 20 }, (_, index) => podOn(`w${index}`));
    const stage = await staged(
      { workers: 1 },
      withAddon('kube-proxy', () => rollout(pods, { isComplete: false, wanted: 900 })),
    );
    const { untested } = await (await stage.start()).reaches('done');
    expect(untested).toBeUndefined();
  });

  it('a rollout that a node which is down holds up is reported as untested', async () => {
    const stage = await staged(
      {},
      withAddon('kube-proxy', ({ site }) => {
        site.machine('w2').kubelet = undefined;
        return rollout([crashing('w2')], { isComplete: false, wanted: 3 });
      }),
    );
    const upgrade = await stage.start({ maxUnavailable: 2 });
    await eventually(async () =>
      expect((await upgrade.status()).untested).toEqual([
        'whether all of kube-proxy works after kubeadm on cp1',
      ]),
    );
  });
});

describe('the proof of the network', () => {
  const isNew = (node) => node.kubelet?.version === TO;
  const fullW1 = (stage) => (pod) =>
    pod.isProbePod && pod.node === 'w1' && !stage.node('w1').unschedulable ? { ...pod, ...NO_ROOM } : pod;

  it('holds a node that was full to what a probe pod on another node reaches', async () => {
    const stage = await staged({ workers: 1 }, (stage) => ({
      onNode: fullW1(stage),
      reach: (node, kind) => !(node.name === 'w1' && isNew(node) && kind === 'pod'),
    }));
    expect(await (await stage.start(QUICK)).haltsOn('w1')).toMatchObject({
      result: 'rolled-back',
      failure: { message: expect.stringContaining('a probe pod on cp1 reaches kube-system/cni on cp1') },
    });
    expect(stage.site.pods.filter(({ isProbePod }) => isProbePod)).toEqual([]);
  });

  it('says what it could not test where a policy shuts every probe pod in', async () => {
    const stage = await staged({ workers: 1 }, (stage) => ({ onNode: fullW1(stage), reach: () => false }));
    expect((await (await stage.start()).reaches('done')).untested).toEqual([
      'whether pods on cp1, w1 reach pods on other nodes',
      'whether pods on cp1, w1 reach a Service',
      'whether pods on cp1, w1 reach cluster DNS',
    ]);
  });

  it('halts, and puts no node back, when DNS dies on another node', async () => {
    const stage = await staged({ workers: 1 }, (stage) => ({
      pods: { ofDns: async () => [isNew(stage.node('cp1')) ? crashing('w1') : podOn('w1')] },
      reach: (_, kind) => kind !== 'dns' || !isNew(stage.node('cp1')),
    }));
    expect(await (await stage.start(QUICK)).haltsOn('cp1')).toMatchObject({
      left: 'unproved',
      failure: { kind: 'undecided', id: 'addon-not-ready' },
    });
    expect([stage.cordoned, stage.versions]).toEqual([['cp1'], [TO, FROM]]);
  });

  const onlyDns = (comesBack) => (stage) => ({
    pods: {
      ofDns: async () => [stage.node('cp1').unschedulable ? podOn('', { ready: false }) : podOn('cp1')],
    },
    reach: (node, kind) => kind !== 'dns' || (!node.unschedulable && (comesBack || !isNew(node))),
  });

  it("tries DNS after the uncordon where the node's own drain kept it down", async () => {
    const stage = await staged({ workers: 0 }, onlyDns(true));
    expect((await (await stage.start()).reaches('done')).untested).toBeUndefined();
  });

  it('halts if DNS does not answer then', async () => {
    const stage = await staged({ workers: 0 }, onlyDns(false));
    expect(await (await stage.start(QUICK)).haltsOn('cp1')).toMatchObject({
      left: 'upgraded',
      failure: { message: expect.stringContaining('reached cluster DNS before') },
    });
  });
});

it('fails a node whose DaemonSet pod stays Ready under a kubelet of 1.35 only until its probe has failed', async () => {
  const readinessProbes = [{ containerId: 'cni', startedAtMs: 0, failsWithinMs: 1000 }];
  const stage = await staged({ workers: 1, version: '1.34.3' }, (stage) => ({
    onNode(pod) {
      if (pod.node !== 'w1' || pod.labels.app !== 'cni') return pod;
      const { version, startedAtMs } = stage.node('w1').kubelet ?? {};
      const hasFailed = version === '1.35.6' && Date.now() - startedAtMs > 900;
      return { ...pod, readinessProbes, ready: pod.ready && !hasFailed };
    },
  }));
  expect(await (await stage.start({ ...QUICK, to: '1.35.6' })).haltsOn('w1')).toMatchObject({
    result: 'rolled-back',
    failure: { message: expect.stringContaining('kube-system/cni was ready before') },
  });
});
