import { expect, it } from 'vitest';
import { eventually, FROM, Stage, TO } from '../harness.ts';

async function pausedAtCanary(stage: Stage, tuning = {}) {
  const upgrade = await stage.start({ approval: { uncordon: 'canaries' }, ...tuning });
  await upgrade.reaches('awaiting-approval');
  return upgrade;
}

it('workers that leave, before their turn, in the middle of it or after it, hold nothing up', async () => {
  const stage = new Stage({ workers: 4 });
  stage.node('w2').heldSteps.add('start-kubelet');
  const upgrade = await stage.start();
  await stage.until('w2 start-kubelet');
  for (const name of ['w1', 'w2', 'w3']) stage.site.leave(name);
  expect(await upgrade.handle.result()).toMatchObject({ state: 'done', remains: [] });
  const { nodes, done, total } = await upgrade.status();
  expect([nodes.map(({ state }) => state), done, total]).toEqual([
    ['done', 'done', 'gone', 'gone', 'done'],
    3,
    3,
  ]);
  stage.expectNoMark();
});

it('one that joins on the old version is upgraded last, unless the limit leaves it out', async () => {
  const stage = new Stage({ workers: 1 });
  const upgrade = await pausedAtCanary(stage, { limit: ['cp1', 'w*'] });
  for (const name of ['w2', 'gpu1']) stage.site.join(name, 'worker');
  await upgrade.signal('approve', 'w1');
  await stage.until('w2 start-kubelet');
  await upgrade.reaches('awaiting-approval');
  await upgrade.signal('approve', 'w2');
  expect([await upgrade.ending(), stage.versions]).toEqual(['done', [TO, TO, TO, FROM]]);
  stage.expectNoMark();
});

it.each([
  ['cannot be reached', {}, 'incomplete', 'link'],
  ['is to be left', { newNodes: 'leave' }, 'done', 'not in the plan'],
])('one that joins and %s is named at the end', async (_, tuning, state, reason) => {
  const stage = new Stage({ workers: 1 });
  const upgrade = await pausedAtCanary(stage, tuning);
  stage.site.join('w2', 'worker').unreachableUntilMs = Infinity;
  await upgrade.signal('approve', 'w1');
  expect(await upgrade.handle.result()).toMatchObject({
    state,
    remains: [expect.stringMatching(`^w2, .*${reason}`)],
  });
  expect(stage.changesOn('w2')).toEqual([]);
});

it('a canary node that leaves is replaced by the next of its kind', async () => {
  const stage = new Stage({ workers: 3 });
  const upgrade = await stage.start({ approval: { drain: 'canaries' }, maxUnavailable: 3 });
  await upgrade.reaches('awaiting-approval');
  stage.site.leave('w1');
  await upgrade.signal('approve', 'w1');
  await eventually(async () =>
    expect((await upgrade.status()).reason).toBe('waiting for approval to drain w2'),
  );
  expect(stage.versions).toEqual([TO, FROM, FROM]);
});

it("a take-over also removes the old upgrade's files from the nodes that it had finished", async () => {
  const stage = new Stage();
  const first = await pausedAtCanary(stage);
  await first.handle.terminate();
  expect(await (await stage.start({}, first.id)).ending()).toBe('done');
  stage.expectNoMark();
});
