import { expect, it } from 'vitest';
import { breakKubelet } from '../faults.ts';
import {
  expectNoMark,
  expectStatus,
  expectVersionEverywhere,
  isCordoned,
  runningVersion,
} from './support/checks.ts';
import { FROM, TO, useCluster } from './support/scenario.ts';
import { watchQuorum } from './support/writer.ts';

const scenario = useCluster('three-control-planes', { controlPlanes: 3, workers: 1 });
let healKubelet: () => Promise<unknown>;

it('upgrades three control planes with quorum throughout, the leader last', async () => {
  const { lab, belay } = scenario;
  healKubelet = await breakKubelet(lab.node('w1'), TO);
  const quorum = watchQuorum(lab);
  const settings = belay.settings({ deadlines: { prove: '90s' } });
  const outcome = await belay.upgrade('--to', TO, ...settings);
  expectStatus(outcome, 4);
  // Only the copy of the control plane can tell.
  expect(outcome.stdout).toContain('replaces the pods of');

  const { fewestVoters, leader } = await quorum.stop();
  const controlPlanes = (await belay.status()).nodes.slice(0, 3);
  expect(controlPlanes.map(({ state }) => state)).toEqual(['done', 'done', 'done']);
  expect({ fewestVoters, leader }).toEqual({ fewestVoters: 2, leader: controlPlanes[2]?.name });
});

it('has rolled back the worker whose new kubelet hangs, and returned it to service', async () => {
  const { lab, belay } = scenario;
  expect(await belay.statesOfNodes()).toMatchObject({ w1: 'rolled-back' });
  expect(await runningVersion(lab.node('w1'), 'kubelet')).toBe(FROM);
  expect(await isCordoned(lab, 'w1')).toBe(false);
});

it('finishes on a retry, once the cause is gone', async () => {
  const { lab, belay } = scenario;
  await healKubelet();
  expectStatus(await belay.run('retry', 'w1', '--watch'), 0);
  await expectVersionEverywhere(lab, TO);
  expect(
    await lab.kubectl('get', 'daemonset/kube-proxy', '-n=kube-system', '-o=jsonpath={..image}'),
  ).toContain(`:v${TO}`);
  await expectNoMark(lab);
});
