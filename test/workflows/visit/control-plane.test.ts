import { expect, it } from 'vitest';
import { planRestore } from '../../../src/activities/operations/restore/plan.ts';
import { planUpgrade } from '../../../src/activities/operations/upgrade/plan.ts';
import { FROM, Stage, TO } from '../harness.ts';

const ETCD = { etcd: { version: '3.5.30' } };
const changesLike = (stage: Stage, pattern: RegExp) =>
  stage.site.changes.filter((change) => pattern.test(change));

it('waits between hops, and puts a node back no further than the last of them', async () => {
  const stage = new Stage({ version: '1.32.1', workers: 1 });
  const upgrade = await stage.start({ deadlinesMs: { prove: 1000 } });
  expect((await upgrade.reaches('paused')).reason).toBe(`waiting for resume before the hop to ${TO}`);
  expect(stage.versions).toEqual(['1.33.9', '1.32.1']);

  stage.node('cp1').plant('kubelet-unhealthy');
  await upgrade.signal('resume');
  expect(await upgrade.haltsOn('cp1')).toMatchObject({ result: 'rolled-back', kubeletVersion: '1.33.9' });
  stage.node('cp1').faults.clear();
  await upgrade.signal('retry', 'cp1');
  expect(await upgrade.ending()).toBe('done');
  expect(changesLike(stage, /^w1 cordon/)).toHaveLength(1);
  stage.expectNoMark();
});

it('starts no new kubelet behind a load balancer until every API server is new, and drains each node once', async () => {
  const stage = new Stage({ controlPlanes: 2, workers: 0 });
  stage.site.etcdLeader = 'cp2';
  const upgrade = await stage.start({}, undefined, (drivers, ...rest) => {
    const host = (node) => {
      const real = drivers.host(node);
      return {
        ...real,
        controlPlane: { ...real.controlPlane, kubeletServer: async () => 'https://balancer' },
      };
    };
    return planUpgrade({ ...drivers, host }, ...rest);
  });
  expect(await upgrade.ending()).toBe('done');
  expect(changesLike(stage, / (kubeadm|cordon|start-kubelet)/)).toEqual([
    'cp1 kubeadm',
    ...['cp2 kubeadm', 'cp2 cordon', 'cp2 start-kubelet'],
    ...['cp1 kubeadm', 'cp1 cordon', 'cp1 start-kubelet'],
  ]);
  expect(stage.versions).toEqual([TO, TO]);
  stage.expectNoMark();
});

it('restarts no etcd member while another is unwell, puts back one that fails, and keeps the leader for last', async () => {
  const stage = new Stage({ controlPlanes: 3, workers: 0, hostEtcd: '3.5.16' });
  stage.site.etcdLeader = 'cp1';
  stage.node('cp3').plant('etcd-unhealthy');
  const upgrade = await stage.start({ to: undefined, ...ETCD, deadlinesMs: { etcd: 500, gate: 500 } });
  expect(await upgrade.haltsOn('cp3')).toMatchObject({ result: 'rolled-back', etcd: '3.5.16' });

  stage.node('cp3').faults.clear();
  stage.node('cp2').etcdIsHealthy = false;
  await upgrade.signal('retry', 'cp3');
  await expect
    .poll(() => upgrade.haltsOn('cp3'), { timeout: 30_000 })
    .toMatchObject({ left: 'serving', failure: { step: 'gate' } });

  stage.node('cp2').etcdIsHealthy = true;
  stage.site.etcdLeader = 'cp3';
  await upgrade.signal('retry', 'cp3');
  expect(await upgrade.ending()).toBe('done');
  expect(changesLike(stage, /swap-etcd|hand-over|cordon/)).toEqual([
    ...['cp2 swap-etcd', 'cp3 swap-etcd', 'cp3 swap-etcd'],
    ...['cp3 hand-over', 'cp3 swap-etcd', 'cp1 swap-etcd'],
  ]);
  expect(stage.site.etcdLeader).toBe('cp1');
});

it('restores with the API down, and frees the Lease that comes back with the data', async () => {
  const stage = new Stage({ controlPlanes: 2, workers: 1 });
  expect(await (await stage.start()).ending()).toBe('done');
  const restore = await stage.start({ reboot: 'if-needed' }, undefined, async (drivers, _, options) => {
    stage.site.apiDownUntilMs = Infinity;
    const listedHosts = [...stage.site.machines.keys()].map((name) => ({
      name,
      address: name,
      runsEtcd: false,
      isEtcdOnly: false,
    }));
    const report = await planRestore({ ...drivers, listedHosts }, undefined, options);
    // Its remedy drains, for which the restore needs the Lease.
    stage.node('cp1').strike('kubepods-slice-missing', 'reboot');
    return report;
  });

  expect(await restore.ending()).toBe('done');
  expect(changesLike(stage, /restore/)).toEqual([
    ...['cp2 stop-for-restore', 'cp1 stop-for-restore'],
    ...['cp1 start-restored', 'cp2 start-restored'],
  ]);
  expect([...stage.versions, stage.node('cp1').controlPlaneVersion]).toEqual(Array(4).fill(FROM));
  stage.expectNoMark();
});
