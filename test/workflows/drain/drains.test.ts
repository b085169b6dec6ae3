import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { withTemporal } from '../../../src/client/upgrades/temporal.ts';
import { transcriptOf } from '../../../src/client/upgrades/transcript.ts';
import type { Kubelet, Machine } from '../../../src/simulator/machine.ts';
import { address, client, eventually, FROM, Stage, TO } from '../harness.ts';

const avoided = ({ site }: Stage) =>
  [...site.machines.values()].filter((node) => node.isAvoided).map(({ name }) => name);
const journalOf = async (id: string) => (await client.workflow.getHandle(id).describe()).memo.journal;

describe('a slot', () => {
  it('stays taken until the evicted workloads are ready again', async () => {
    const stage = new Stage();
    stage.site.holdsReplacements = true;
    const upgrade = await stage.start();
    await eventually(async () =>
      expect((await journalOf(`${upgrade.id}/workers/w1`)).steps.at(-1).step).toBe('workloads'),
    );
    expect([stage.cordoned, stage.changesOn('w2')]).toEqual([[], []]);
    stage.site.holdsReplacements = false;
    expect(await upgrade.ending()).toBe('done');
  });

  it('is not given to another if they never are, whatever the failure budget', async () => {
    const stage = new Stage({ workers: 3 });
    stage.node('w2').heldSteps.add('snapshot');
    const upgrade = await stage.start({ deadlinesMs: { workloads: 300 }, maxFailures: 5 });
    await stage.until('w2 snapshot');
    stage.site.holdsReplacements = true;
    stage.node('w2').heldSteps.clear();
    expect(await upgrade.haltsOn('w2')).toMatchObject({
      left: 'upgraded',
      failure: { id: 'workload-not-back' },
    });
    expect(stage.versions).toEqual([TO, TO, TO, FROM]);

    const changes = [...stage.site.changes];
    await upgrade.signal('retry', 'w2');
    await eventually(async () =>
      expect((await journalOf(`${upgrade.id}/workers/w2/try-2`)).outcome.failure.id).toBe(
        'workload-not-back',
      ),
    );
    expect(stage.site.changes).toEqual(changes);
    await upgrade.reaches('halted');
    stage.site.holdsReplacements = false;
    await upgrade.signal('retry', 'w2');
    expect(await upgrade.ending()).toBe('done');
  });
});

describe('evicted pods', () => {
  it('are steered to upgraded nodes, so that only those of the first node move twice', async () => {
    const stage = new Stage({ workers: 4 });
    const upgrade = await stage.start();
    await upgrade.ending();
    const journals = await Promise.all(
      [1, 2, 3, 4].map((number) => journalOf(`${upgrade.id}/workers/w${number}`)),
    );
    expect(journals.map(({ evicted }) => evicted)).toEqual([1, 2, 1, 1]);
    expect([...stage.node('w1').events.values()]).toEqual(['Cordoned', 'Upgraded']);
    stage.expectNoMark();
  });

  it('keep off a node that was put back, until the upgrade is aborted', async () => {
    const stage = new Stage();
    stage.node('w1').plant('kubelet-unhealthy');
    const upgrade = await stage.start({ deadlinesMs: { prove: 1000 } });
    await upgrade.haltsOn('w1');
    expect(avoided(stage)).toEqual(['w1', 'w2']);
    await eventually(() =>
      expect([...stage.node('w1').events.values()]).toEqual(['Cordoned', 'Uncordoned', 'RolledBack']),
    );
    await upgrade.signal('abort');
    await upgrade.ending();
    expect(avoided(stage)).toEqual([]);
  });

  it('are steered no more once someone has deleted the Lease', async () => {
    const stage = new Stage();
    const upgrade = await stage.start({ approval: { drain: 'all' } });
    await upgrade.reaches('awaiting-approval');
    stage.site.lease = undefined;
    await upgrade.signal('approve', 'cp1');
    await expect(upgrade.ending()).rejects.toThrow();
    expect(avoided(stage)).toEqual([]);
  });

  it('are not steered where that is switched off', async () => {
    const stage = new Stage();
    await (
      await stage.start({ drain: { steer: false }, approval: { drain: 'all' } })
    ).reaches('awaiting-approval');
    expect(avoided(stage)).toEqual([]);
  });
});

describe('a drain that a budget holds', () => {
  it('may let the other nodes go first, once', async () => {
    const stage = new Stage({ workers: 4 });
    stage.node('w2').plant('drain-blocked');
    const upgrade = await stage.start({
      drain: { whenBlocked: 'defer' },
      deadlinesMs: { budget: 100, drain: 2000 },
    });
    expect(await upgrade.haltsOn('w2')).toMatchObject({ left: 'serving', failure: { step: 'drain' } });
    const cordons = stage.site.changes.filter((change) => change.endsWith(' cordon'));
    expect(cordons.map((change) => change.split(' ')[0])).toEqual(['cp1', 'w1', 'w2', 'w3', 'w4', 'w2']);
    expect([stage.versions, stage.cordoned]).toEqual([[TO, TO, FROM, TO, TO], []]);
  });

  it('may delete its pods, which is recorded', async () => {
    const stage = new Stage();
    stage.node('w1').plant('drain-blocked');
    const [, web] = stage.site.podsOn('w1');
    const upgrade = await stage.start({ drain: { whenBlocked: 'delete' }, deadlinesMs: { budget: 100 } });
    expect(await upgrade.ending()).toBe('done');
    expect((await journalOf(`${upgrade.id}/workers/w1`)).deleted).toEqual([`shop/${web.name}`]);
  });
});

describe('the drain of a broken node', () => {
  const REBOOTS = { reboot: 'if-needed', deadlinesMs: { drain: 3000, overstay: 200 } } as const;

  function needingReboot() {
    const stage = new Stage();
    stage.node('w1').strike('kubepods-slice-missing', 'reboot');
    return stage;
  }

  function addUndyingPod({ site }: Stage, fields = {}) {
    const controller = { kind: 'Job', name: 'batch' };
    return site.addPod('w1', 'batch', { controller, terminating: true, graceMs: 100, ...fields });
  }

  /** From the cordon to the reboot. */
  function disguiseKubelet(machine: Machine, disguise: (kubelet: Kubelet) => Kubelet) {
    let { kubelet } = machine;
    const isDraining = () => machine.unschedulable && machine.rebootedInRounds.size === 0;
    Object.defineProperties(machine, {
      works: { get: () => kubelet?.healthy === true },
      kubelet: {
        get: () => (kubelet && isDraining() ? disguise(kubelet) : kubelet),
        set: (started) => void (kubelet = started),
      },
    });
  }

  it('is only a cordon where the kubelet is in a crash loop, though every look finds it healthy', async () => {
    const stage = needingReboot();
    const w1 = stage.node('w1');
    const before = stage.site.podsOn('w1').map(({ name }) => name);
    let starts = 100;
    disguiseKubelet(w1, (kubelet) => ({ ...kubelet, instance: starts++ }));
    expect(await (await stage.repair(REBOOTS)).ending()).toBe('done');
    expect(stage.changesOn('w1').slice(-3)).toEqual(['cordon', 'reboot', 'uncordon']);
    expect(stage.site.podsOn('w1').map(({ name }) => name)).toEqual(before);
  });

  it('stops waiting for pods that outlast their grace period, and says so', async () => {
    const stage = needingReboot();
    const { name } = addUndyingPod(stage);
    const repair = await stage.repair(REBOOTS);
    expect(await repair.ending()).toBe('done');
    expect(stage.changesOn('w1')).toContain('reboot');
    vi.stubEnv('TEMPORAL_ADDRESS', address);
    onTestFinished(() => void vi.unstubAllEnvs());
    const acts = await withTemporal((temporal) => transcriptOf(temporal, `${repair.id}/workers/w1`));
    expect(acts.flatMap(({ entries }) => entries)).toContainEqual({
      what: `the node could not stop kube-system/${name}`,
    });
  });

  it('is not skipped for a kubelet that misses every other look', async () => {
    const stage = needingReboot();
    const w1 = stage.node('w1');
    const [, web] = stage.site.podsOn('w1');
    let looks = 0;
    disguiseKubelet(w1, (kubelet) => ({ ...kubelet, healthy: looks++ % 2 === 0 }));
    expect(await (await stage.repair(REBOOTS)).ending()).toBe('done');
    expect(stage.site.pods.map(({ name }) => name)).not.toContain(web.name);
  });

  it('lets a node be rolled back whose kubelet has died since its proof', async () => {
    const stage = new Stage();
    const upgrade = await stage.start({ approval: { drain: 'all' }, deadlinesMs: { drain: 3000 } });
    for (const name of ['cp1', 'w1']) {
      await upgrade.reaches('awaiting-approval');
      await upgrade.signal('approve', name);
      await stage.until(`${name} uncordon`);
    }
    await upgrade.reaches('awaiting-approval');
    addUndyingPod(stage);
    stage.node('w1').kubelet = undefined;
    await upgrade.signal('rollback', 'w1');
    await eventually(() => expect([stage.versions, stage.cordoned]).toEqual([[TO, FROM, FROM], []]));
  });

  it.each([
    ['is within its grace period', { graceMs: 3_600_000 }, 'still terminating'],
    ['has ended, and awaits a finalizer', { finalizers: ['a/b'], containerIds: [] }, 'by finalizer a/b'],
    ['its budget holds', undefined, 'held by PodDisruptionBudget'],
  ])('never gives up on a pod that %s', async (_, fields, message) => {
    const stage = needingReboot();
    addUndyingPod(stage, fields);
    if (!fields) stage.node('w1').plant('drain-blocked');
    const outcome = await (await stage.repair(REBOOTS)).haltsOn('w1');
    expect(outcome).toMatchObject({ failure: { step: 'drain', message: expect.stringContaining(message) } });
    expect(stage.changesOn('w1')).not.toContain('reboot');
  });
});

it('a patch may leave every pod where it is', async () => {
  const stage = new Stage();
  const before = stage.site.pods;
  expect(await (await stage.start({ to: '1.33.5', drain: { skipForPatch: true } })).ending()).toBe('done');
  expect([stage.versions, stage.site.pods]).toEqual([['1.33.5', '1.33.5', '1.33.5'], before]);
});
