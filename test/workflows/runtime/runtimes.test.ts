import { describe, expect, it } from 'vitest';
import { FROM, Stage, TO } from '../harness.ts';

const CRIO = { runtime: { name: 'cri-o', version: '1.33.2' }, workers: 1 } as const;
const runtimesOf = ({ site }: Stage) => [...site.machines.values()].map(({ runtime }) => runtime.version);

describe('an upgrade', () => {
  it('of the runtime alone runs no kubeadm, and removes the pods only for a new major', async () => {
    const stage = new Stage({ workers: 1 });
    await (await stage.start({ to: undefined, runtime: { version: '1.7.27' } })).ending();
    expect(stage.site.changes).not.toContain('w1 recreate-pods');
    await (await stage.start({ to: undefined, runtime: { version: '2.1.4' } })).ending();
    expect(stage.site.changes).toContain('w1 recreate-pods');
    expect(stage.site.changes.filter((change) => change.endsWith('kubeadm'))).toEqual([]);
    expect([stage.versions, runtimesOf(stage)]).toEqual([
      [FROM, FROM],
      ['2.1.4', '2.1.4'],
    ]);
  });

  it("repairs a control plane's stale runtime before kubeadm needs it", async () => {
    const stage = new Stage({ workers: 0 });
    stage.node('cp1').plant('runtime-not-restarted');
    expect(await (await stage.start()).ending()).toBe('done');
    const changes = stage.changesOn('cp1');
    expect(changes.indexOf('swap-runtime')).toBeLessThan(changes.indexOf('kubeadm'));
    expect(runtimesOf(stage)).toEqual(['1.7.27']);
  });

  it('names a known hang without waiting for its deadline', async () => {
    const stage = new Stage(CRIO);
    stage.node('w1').plant('oci-runtime-switched');
    const upgrade = await stage.start({ deadlinesMs: { runtime: 3_600_000 } });
    expect(await upgrade.haltsOn('w1')).toMatchObject({
      result: 'rolled-back',
      runtime: 'cri-o 1.33.2 with runc',
      failure: { id: 'oci-runtime-switched', cause: expect.stringContaining('made by runc') },
    });
  });

  it('waits past the deadline for a runtime that is visibly at work', async () => {
    const stage = new Stage(CRIO);
    const w1 = stage.node('w1');
    const log: string[] = [];
    w1.plant('runtime-hangs');
    const recover = () => {
      log.push(`level=info msg="Restored container ${log.length.toString(16).padStart(64, 'a')}"`);
      w1.runtime.answers = log.length > 60;
      return log;
    };
    Object.defineProperty(w1, 'runtimeLog', { get: () => recover, set: () => undefined });
    expect(await (await stage.start({ deadlinesMs: { runtime: 600 } })).ending()).toBe('done');
  });

  it.each(['oci-runtime-missing', 'kubepods-slice-missing', 'kubelet-before-runtime'] as const)(
    'repairs %s where it strikes, and goes on',
    async (fault) => {
      const stage = new Stage({ workers: 0 });
      stage.node('cp1').plant(fault);
      const { nodes } = await (await stage.start()).reaches('done');
      expect(nodes[0]?.outcome).toMatchObject({
        mending: { failures: [fault], remedies: [expect.any(String)] },
      });
      expect(stage.versions).toEqual([TO]);
    },
  );

  it('does not stop etcd when another member has died since the gate', async () => {
    const stage = new Stage({ controlPlanes: 3, workers: 0 });
    stage.node('cp1').heldSteps.add('stop-kubelet');
    const upgrade = await stage.start({ runtime: { version: '2.1.4' }, deadlinesMs: { swapRuntime: 300 } });
    await stage.until('cp1 stop-kubelet');
    stage.node('cp2').etcdIsHealthy = false;
    stage.node('cp1').heldSteps.clear();
    expect(await upgrade.haltsOn('cp1')).toMatchObject({
      failure: { message: expect.stringContaining('cp2') },
    });
    expect(stage.changesOn('cp1')).not.toContain('swap-runtime');
  });

  it('puts a node back whose pods have lost the network', async () => {
    const stage = new Stage({ workers: 1 });
    stage.node('w1').plant('pod-network-lost');
    const upgrade = await stage.start({ runtime: { version: '2.1.4' }, deadlinesMs: { prove: 1000 } });
    expect(await upgrade.haltsOn('w1')).toMatchObject({
      result: 'rolled-back',
      failure: { message: expect.stringContaining('a probe pod does not now') },
    });
  });
});

describe('a repair', () => {
  it('needs no drain and no budget where every node is broken and no pod can be evicted', async () => {
    const stage = new Stage({ ...CRIO, workers: 3 });
    const faults = [
      'kubepods-slice-missing',
      'oci-runtime-missing',
      'kubelet-before-runtime',
      'oci-runtime-switched',
    ] as const;
    [...stage.site.machines.values()].forEach((node, index) => {
      node.strike(faults[index]);
      node.plant('drain-blocked');
    });
    expect(await (await stage.repair()).ending()).toBe('done');
    expect(stage.site.changes.filter((change) => /cordon|recreate/.test(change))).toEqual([]);
    expect([...stage.site.machines.values()].filter((node) => !node.works || node.afflictions.size)).toEqual(
      [],
    );
    stage.expectNoMark();
  });

  it('tries each remedy once, leaves the node cordoned if none helps, and reboots only when allowed', async () => {
    const stage = new Stage({ workers: 1 });
    stage.node('w1').strike('kubepods-slice-missing', 'reboot');
    const first = await stage.repair();
    expect(await first.haltsOn('w1')).toMatchObject({
      left: 'unproved',
      failure: { id: 'kubepods-slice-missing' },
    });
    expect(stage.changesOn('w1').filter((change) => /unmask|swap|reboot|cordon/.test(change))).toEqual([
      'unmask-slices',
      'swap-runtime',
      'cordon',
    ]);
    await first.signal('abort');
    await first.ending();

    expect(await (await stage.repair({ reboot: 'if-needed' })).ending()).toBe('done');
    expect([stage.changesOn('w1').slice(-2), stage.cordoned]).toEqual([['reboot', 'uncordon'], []]);
  });

  it('puts a node that served back, rather than stop its containers, when its restart hangs', async () => {
    const stage = new Stage({ workers: 1 });
    stage.node('w1').plant('runtime-hangs');
    const repair = await stage.repair({ reboot: 'if-needed', deadlinesMs: { runtime: 500 } });
    expect(await repair.haltsOn('w1')).toMatchObject({ result: 'rolled-back' });
    expect(stage.changesOn('w1').filter((change) => /recreate|reboot/.test(change))).toEqual([]);
  });
});
