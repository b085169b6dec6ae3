// A team's set-up: a Temporal service of its own, and `belay worker`.
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { CONTAINERD, waitFor } from '../lab.ts';
import { ANY_JUMP } from '../runtime/choice.ts';
import { expectNoMark, expectStatus } from './support/checks.ts';
import { deployNetwork, expectRuntime } from './support/runtimes.ts';
import { useCluster } from './support/scenario.ts';

const scenario = useCluster('service', { workers: 1, runtimeReleases: true });

it('belay worker changes containerd within its major version and back, and restarts no resident pod', async () => {
  const { belay, lab } = scenario;
  await deployNetwork(lab);
  const residents = () => Promise.all(lab.nodes.map((node) => node.run("pgrep --full 'cni-agent$|^etcd '")));
  const before = await residents();

  const server = lab.spawn(belay.temporalProgram, ['server', 'start-dev', '--headless', '--port', '7777'], {
    stdio: 'ignore',
  });
  onTestFinished(() => void server.kill('SIGKILL'));
  belay.temporalAddress = '127.0.0.1:7777';
  await waitFor('the service to answer', () => belay.succeed('list'));
  const worker = belay.start('worker');
  onTestFinished(() => void worker.kill('SIGKILL'));

  expectStatus(
    await belay.upgrade(
      '--runtime-version',
      CONTAINERD.v1_6,
      '--runtime-source',
      'archive',
      ...ANY_JUMP,
      '--detach',
    ),
    0,
  );
  await belay.until('w1 to be in flight', ({ nodes }) => nodes[1]?.step && nodes[1].step.number > 2);
  await belay.succeed('rollback', 'cp1');
  await belay.until('the halt', ({ state }) => state === 'halted');
  await expectRuntime(lab, lab.node('cp1'), CONTAINERD.v1_7, /^runc$/);
  await expectRuntime(lab, lab.node('w1'), CONTAINERD.v1_6, /^runc$/);
  expect(await residents()).toEqual(before);

  expectStatus(await belay.run('abort', '--watch'), 1);
  await expectNoMark(lab);
  worker.kill('SIGTERM');
  expect(await once(worker, 'exit')).toEqual([0, null]);
});
