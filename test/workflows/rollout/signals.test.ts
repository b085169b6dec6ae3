import { expect, it, vi } from 'vitest';
import { FROM, Stage, TO } from '../harness.ts';

async function pausedAfter(stage: Stage, name: string) {
  stage.node(name).heldSteps.add('kubeadm');
  const upgrade = await stage.start();
  await stage.until(`${name} kubeadm`);
  await upgrade.signal('pause');
  await upgrade.reaches('pausing');
  stage.node(name).heldSteps.clear();
  await upgrade.reaches('paused');
  return upgrade;
}

it('pause lets the started node finish and starts no other, until resume', async () => {
  const stage = new Stage();
  const upgrade = await pausedAfter(stage, 'w1');
  expect([stage.versions, stage.cordoned, stage.changesOn('w2')]).toEqual([[TO, TO, FROM], [], []]);
  await upgrade.signal('resume');
  expect(await upgrade.ending()).toBe('done');
});

it('rollback puts a finished node back, and resume does not clear that halt', async () => {
  const stage = new Stage();
  const upgrade = await pausedAfter(stage, 'w1');
  await upgrade.signal('rollback', { node: 'w1', by: 'test' });
  expect(await upgrade.haltsOn('w1')).toMatchObject({ result: 'rolled-back', kubeletVersion: FROM });
  await upgrade.signal('resume');
  expect((await upgrade.status()).state).toBe('halted');

  await upgrade.signal('skip', 'w1');
  expect(await upgrade.ending()).toBe('incomplete');
  expect(stage.versions).toEqual([TO, FROM, TO]);
});

it.each(['abort', 'cancel'])('%s ends a held drain and leaves no mark', async (how) => {
  const stage = new Stage();
  stage.node('w1').plant('drain-blocked');
  const upgrade = await stage.start();
  await stage.until('w1 cordon');
  await (how === 'abort' ? upgrade.signal('abort') : upgrade.handle.cancel());

  expect(await upgrade.ending()).toBe('aborted');
  expect([stage.versions, stage.cordoned]).toEqual([[TO, FROM, FROM], []]);
  stage.expectNoMark();
});

it('abort never interrupts kubeadm', async () => {
  const stage = new Stage();
  stage.node('cp1').heldSteps.add('kubeadm');
  const upgrade = await stage.start();
  await stage.until('cp1 kubeadm');
  await upgrade.signal('abort');
  await upgrade.reaches('aborting');
  stage.node('cp1').heldSteps.clear();

  expect(await upgrade.ending()).toBe('aborted');
  expect(stage.node('cp1').controlPlaneVersion).toBe(TO);
  stage.expectNoMark();
  expect(await (await stage.start()).ending()).toBe('done');
  expect(stage.versions).toEqual([TO, TO, TO]);
});

it('a signal that makes no sense changes nothing', async () => {
  const stage = new Stage();
  const upgrade = await pausedAfter(stage, 'cp1');
  const { nodes } = await upgrade.status();
  for (const payload of [undefined, null, 7, ['w1'], { node: {} }, 'no such node', 'x'.repeat(100_000)]) {
    for (const verb of ['retry', 'skip', 'rollback']) await upgrade.signal(verb, payload);
  }
  expect(await upgrade.status()).toMatchObject({ state: 'paused', nodes });
});

it('orders that wait for the first worker are taken in the order in which they were sent', async () => {
  const stage = new Stage();
  const serve = vi.spyOn(stage, 'serve').mockResolvedValueOnce();
  const upgrade = await stage.start();
  for (const verb of ['resume', 'no-such-order', 'pause']) await upgrade.signal(verb);
  await serve.call(stage);
  await upgrade.reaches('paused');
  expect(stage.site.changes).toEqual([]);
});
