import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { client, eventually, FROM, Stage, TO, type Upgrade } from '../harness.ts';

const says = (upgrade: Upgrade, words: string) =>
  eventually(async () => expect((await upgrade.status()).reason).toContain(words));

/** The most nodes of these that were cordoned at once. */
function mostOut(stage: Stage, names: string[]) {
  const changes = stage.site.changes
    .map((change) => change.split(' '))
    .filter(([name]) => names.includes(name));
  const out = new Set<string>();
  return Math.max(
    ...changes.map(
      ([name, what]) => (
        what === 'cordon' ? out.add(name) : what === 'uncordon' && out.delete(name),
        out.size
      ),
    ),
  );
}

describe('approval', () => {
  it('holds a canary before its drain and before its uncordon, also across a new worker', async () => {
    const stage = new Stage();
    const upgrade = await stage.start({ approval: { drain: 'canaries', uncordon: 'canaries' } });
    expect((await upgrade.reaches('awaiting-approval')).reason).toBe('waiting for approval to drain w1');
    expect(stage.changesOn('w1')).toEqual([]);

    await upgrade.signal('approve', 'w1');
    await says(upgrade, 'approval to uncordon w1');
    expect([stage.versions, stage.cordoned]).toEqual([[TO, TO, FROM], ['w1']]);
    await stage.stop();
    await upgrade.signal('approve', { node: 'w1', by: 'test' });
    await stage.serve();
    expect(await upgrade.ending()).toBe('done');
  });

  it.each([
    ['rollback', 'halted', FROM],
    ['abort', 'aborted', TO],
  ])('may be answered by %s', async (verb, state, version) => {
    const stage = new Stage();
    const upgrade = await stage.start({ approval: { uncordon: 'canaries' } });
    await upgrade.reaches('awaiting-approval');
    await upgrade.signal(verb, 'w1');
    await upgrade.reaches(state);
    expect([stage.versions, stage.cordoned]).toEqual([[TO, version, FROM], []]);
  });

  it('returns no node to service that has broken while it waited', async () => {
    const stage = new Stage();
    const upgrade = await stage.start({ approval: { uncordon: 'canaries' }, deadlinesMs: { prove: 1000 } });
    await upgrade.reaches('awaiting-approval');
    stage.node('w1').kubelet.healthy = false;
    await upgrade.signal('approve', 'w1');
    expect(await upgrade.haltsOn('w1')).toMatchObject({ result: 'rolled-back' });
  });
});

describe('a soak', () => {
  it('is cut short by a rollback', async () => {
    const stage = new Stage();
    const upgrade = await stage.start({ soakMs: 600_000 });
    await stage.until('w1 uncordon');
    await upgrade.signal('rollback', 'w1');
    expect(await upgrade.haltsOn('w1')).toMatchObject({ result: 'rolled-back' });
  });

  it('is not passed by a rollback of all that a pause calls off', async () => {
    const stage = new Stage();
    stage.node('w1').heldSteps.add('start-kubelet');
    const upgrade = await stage.start({ soakMs: 600_000 });
    await stage.until('w1 start-kubelet');
    await upgrade.signal('rollback', { all: true });
    await eventually(async () => {
      const { events } = await client.workflow.getHandle(`${upgrade.id}/workers/w1`).fetchHistory();
      expect(events.some((event) => event.workflowExecutionSignaledEventAttributes)).toBe(true);
    });
    for (const verb of ['pause', 'resume']) await upgrade.signal(verb);
    stage.node('w1').heldSteps.clear();
    expect(await upgrade.haltsOn('w1')).toMatchObject({ result: 'rolled-back' });
    expect(stage.changesOn('w2')).toEqual([]);
  });

  it('sees a restart of the kubelet that came with an outage', async () => {
    const stage = new Stage();
    const upgrade = await stage.start({ soakMs: 600_000 });
    await stage.until('w1 uncordon');
    await eventually(async () => {
      const w1 = stage.node('w1');
      if (Date.now() > w1.unreachableUntilMs + 1000) {
        w1.unreachableUntilMs = Date.now() + 500;
        await sleep(300);
        w1.kubelet.instance += 1;
      }
      expect((await upgrade.status()).state).toBe('halted');
    });
    expect((await upgrade.haltsOn('w1')).failure.message).toContain('kubelet has stopped or restarted');
  });

  it('that is quiet lets the others go', async () => {
    expect(await (await new Stage().start({ soakMs: 300 })).ending()).toBe('done');
  });

  it('halts the rollout when a container restarts, whatever the failure budget', async () => {
    const stage = new Stage();
    const upgrade = await stage.start({ soakMs: 600_000, maxFailures: 5, maxUnavailable: 2 });
    await stage.until('w1 uncordon');
    const [agent] = stage.site.podsOn('w1');
    await eventually(async () => {
      stage.site.addPod('w1', 'cni', { ...agent, containerIds: [String(Math.random())] });
      expect((await upgrade.status()).state).toBe('halted');
    });
    expect(await upgrade.haltsOn('w1')).toMatchObject({ left: 'upgraded', failure: { id: 'soak-failed' } });
    expect([stage.versions, stage.cordoned]).toEqual([[TO, TO, FROM], []]);
  });
});

it('a failure budget passes over that many workers, and halts at the next', async () => {
  const stage = new Stage({ workers: 4 });
  for (const name of ['w2', 'w3']) stage.node(name).plant('kubelet-unhealthy');
  const upgrade = await stage.start({ maxFailures: 1, deadlinesMs: { prove: 1000 } });
  const { nodes } = await upgrade.reaches('halted');
  expect(nodes.map(({ state }) => state)).toEqual(['done', 'done', 'skipped', 'rolled-back', 'waiting']);
});

it('starts no node outside its window, but stages all', async () => {
  const stage = new Stage();
  const hour = (new Date().getUTCHours() + 2) % 24;
  const upgrade = await stage.start({ windows: [`${hour}:00-${hour}:30 UTC`] });
  await says(upgrade, 'waiting for the window that opens');
  expect([stage.site.changes, stage.node('w2').staged.size]).toEqual([[], 3]);
  await upgrade.signal('abort');
  expect(await upgrade.ending()).toBe('aborted');
  expect(await (await stage.start({ windows: ['00:00-24:00 UTC'] })).ending()).toBe('done');
});

describe('maxUnavailable', () => {
  it('can be raised for a node that waits at the gate', async () => {
    const stage = new Stage();
    stage.node('cp1').heldSteps.add('start-kubelet');
    const upgrade = await stage.start();
    await stage.until('cp1 start-kubelet');
    stage.node('w2').kubelet = undefined;
    stage.node('cp1').heldSteps.clear();
    await says(upgrade, 'working on w1');
    await upgrade.signal('set', { maxUnavailable: 'all' });
    expect(stage.changesOn('w1')).toEqual([]);
    await upgrade.signal('set', { maxUnavailable: 2 });
    await stage.until('w1 uncordon');
  });

  it('is filled from other zones and budgets while one has no more to spare', async () => {
    const stage = new Stage({ workers: 6 });
    for (const name of ['w2', 'w3']) stage.node(name).labels = { zone: 'a' };
    for (const name of ['w4', 'w5'])
      stage.site.addPod(name, 'db', { controller: { kind: 'StatefulSet', name: 'db' } });
    const selector = { matchLabels: { app: 'db' } };
    stage.site.budgets.push({
      namespace: 'kube-system',
      name: 'db',
      selector,
      disruptionsAllowed: 1,
      healthy: 2,
      desiredHealthy: 1,
      expected: 2,
    });
    stage.node('w2').heldSteps.add('start-kubelet');
    stage.node('w4').plant('drain-blocked');

    const upgrade = await stage.start({ maxUnavailable: 5, maxUnavailablePer: { zone: '1' } });
    await stage.until('w6 uncordon');
    await says(upgrade, 'the budget kube-system/db does not allow draining w5 as well');
    expect(stage.cordoned).toEqual(['w2', 'w4']);
    stage.node('w2').heldSteps.clear();
    stage.node('w4').faults.clear();
    expect(await upgrade.ending()).toBe('done');
    expect(mostOut(stage, ['w2', 'w3'])).toBe(1);
  });
});

it('rollback of all takes the upgraded workers back within maxUnavailable, and leaves the control plane', async () => {
  const stage = new Stage({ workers: 4 });
  const upgrade = await stage.start({ approval: { drain: 'all' } });
  for (const name of ['cp1', 'w1', 'w2', 'w3']) await upgrade.signal('approve', name);
  await says(upgrade, 'approval to drain w4');
  await upgrade.signal('rollback', { all: true });
  await upgrade.reaches('halted');
  expect(stage.versions).toEqual([TO, FROM, FROM, FROM, FROM]);
  expect(mostOut(stage, ['w1', 'w2', 'w3'])).toBe(1);
});

it('a limit leaves the other nodes untouched', async () => {
  const stage = new Stage();
  stage.node('w2').labels = { pool: 'gpu' };
  expect(await (await stage.start({ limit: ['control-plane', 'pool=gpu'] })).ending()).toBe('done');
  expect([stage.versions, stage.changesOn('w1')]).toEqual([[TO, FROM, TO], []]);
});
