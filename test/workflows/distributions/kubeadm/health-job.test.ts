import { expect, it } from 'vitest';
import { FROM, Stage, TO } from '../../harness.ts';

const runsOn = (stage: Stage) => stage.changesOn('cp1').filter((change) => change.startsWith('kubeadm'));

it('kubeadm runs again when its health-check Job was late', async () => {
  const stage = new Stage({ workers: 0 });
  stage.node('cp1').plant('health-job-stuck');
  stage.node('cp1').heldSteps.add('kubeadm-2');
  const upgrade = await stage.start();
  await stage.until('cp1 kubeadm-2');

  // A new Temporal worker must find the second run, and start no third.
  await stage.stop();
  await stage.serve();
  stage.node('cp1').faults.clear();
  stage.node('cp1').heldSteps.clear();
  expect(await upgrade.ending()).toBe('done');
  expect([runsOn(stage), stage.versions]).toEqual([['kubeadm', 'kubeadm-2'], [TO]]);
});

it.each([
  ['health-job-stuck', 6],
  ['kubeadm-fails', 1],
])('with the lasting fault %s, the rollout halts after %i of its runs', async (fault, runs) => {
  const stage = new Stage({ workers: 0 });
  stage.node('cp1').plant(fault);
  const upgrade = await stage.start();
  expect(await upgrade.haltsOn('cp1')).toMatchObject({ left: 'serving', failure: { step: 'kubeadm' } });
  expect([runsOn(stage).length, stage.versions]).toEqual([runs, [FROM]]);
});
