import { expect, it } from 'vitest';
import { Axis } from '../../../src/client/report/axis.ts';
import { belay } from '../../support/belay.ts';
import { client, FROM, TO } from '../../workflows/harness.ts';
import { haltedStory } from '../story.ts';

it('a report and a log tell what happened, with no worker alive, and text stays text in them', async () => {
  const { stage, upgrade } = await haltedStory();
  // More than a memo keeps.
  for (let order = 0; order < 11; order++) await upgrade.signal('skip', 'cp1');
  await upgrade.signal('retry', 'w2');
  await upgrade.ending();
  await stage.stop();
  const report = async () => JSON.parse(await belay('report', upgrade.id, '-o', 'json'));

  await expect
    .poll(async () => (await report()).nodes[3].visits[0]?.result, { timeout: 30_000 })
    .toBe('upgraded');
  const { nodes, failures, orders, startedBy } = await report();
  expect(nodes[2]).toMatchObject({
    name: 'w2',
    before: { kubeletVersion: FROM, runtime: 'containerd 1.7.24' },
    after: { kubeletVersion: TO, runtime: 'containerd 1.7.24 with runc' },
    evictions: 2,
    visits: [{ result: 'rolled-back' }, { result: 'upgraded' }],
  });
  const approval = nodes[1].visits[0].steps.find(({ name }) => name === 'approval');
  expect(nodes[1].cordonedSeconds).toBeGreaterThan(approval.seconds);
  expect(failures).toMatchObject([{ node: 'w2', failure: { id: 'hook-failed' } }]);
  expect([orders.length, orders[0], orders[1], orders[12]]).toMatchObject([
    13,
    { verb: 'approve', node: 'w1', by: startedBy },
    { verb: 'skip', refusal: expect.stringContaining('control-plane') },
    { verb: 'retry', by: client.options.identity },
  ]);

  const [markdown, page, logs] = await Promise.all([
    belay('report', upgrade.id),
    belay('report', upgrade.id, '-o', 'html'),
    belay('logs', 'w2', upgrade.id),
  ]);
  expect(markdown).toMatch(/\n\n {4}error: <img src=x/);
  expect(page).toContain('error: &#60;img src=x');
  expect(logs).toMatch(
    /evicted shop\/web-.*afterUpgrade hook.*: failed\n {4}error: <img.*rolled back.*try-2/s,
  );
  expect(markdown + page + logs).not.toContain('\x1b');
  await expect(belay('logs', 'w9', upgrade.id)).rejects.toMatchObject({ code: 2 });
}, 180_000);

it('a timeline draws a wait of days short, and the work to scale', () => {
  const dayMs = 86_400_000;
  const work = [
    { fromMs: 0, toMs: 60_000 },
    { fromMs: dayMs, toMs: dayMs + 180_000 },
  ];
  const axis = new Axis({ fromMs: 0, toMs: dayMs + 180_000 }, work);
  expect([0, 60_000, dayMs, dayMs + 180_000].map((atMs) => Math.round(axis.percentOf(atMs)))).toEqual([
    0, 24, 28, 100,
  ]);
});
