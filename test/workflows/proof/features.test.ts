import { expect, it } from 'vitest';
import { FROM, Stage, TO } from '../harness.ts';

it('puts a node back that has lost a device with its new kubelet', async () => {
  const stage = new Stage({ workers: 1 });
  stage.node('w1').plant('device-lost');
  const upgrade = await stage.start({ deadlinesMs: { prove: 1000 } });
  expect(await upgrade.haltsOn('w1')).toMatchObject({
    result: 'rolled-back',
    failure: { id: 'feature-lost', seen: ['example.com/device: 1 before, 0 now'] },
  });
  expect(stage.versions).toEqual([TO, FROM]);
});

it('goes on where the operator accepts the loss', async () => {
  const stage = new Stage({ workers: 1 });
  stage.node('w1').plant('device-lost');
  const upgrade = await stage.start({ ignore: ['feature-lost'] });
  expect(await upgrade.ending()).toBe('done');
});
