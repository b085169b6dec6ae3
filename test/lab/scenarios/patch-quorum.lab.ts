// belay patch and reboot on three control planes, under a steady client.
import { expect, it } from 'vitest';
import { MIRROR_URL } from '../shape.ts';
import { becomeOutdated, listInstalled, publishUpdates } from '../updates.ts';
import { expectNoMark, expectStatus } from './support/checks.ts';
import { useCluster } from './support/scenario.ts';
import { underSteadyClient, watchQuorum } from './support/writer.ts';

const scenario = useCluster('patch-quorum', { controlPlanes: 3, workers: 0 });

const onEach = (script: string) => Promise.all(scenario.lab.nodes.map((node) => node.run(script)));
const bootIds = () => onEach('cat /proc/sys/kernel/random/boot_id');

async function expectRebootsInTurn(command: string) {
  const { belay, lab } = scenario;
  const before = await bootIds();
  const beganMs = Date.now();
  const quorum = watchQuorum(lab);
  await underSteadyClient(scenario, async () => {
    const outcome = await belay.run(command, ...belay.target, '--max-unavailable', '3', '--yes');
    console.log(outcome.stdout);
    expectStatus(outcome, 0);
  });
  expect((await quorum.stop()).fewestVoters).toBe(2);
  // An API server that is left to wait for its watches takes a minute to end.
  expect(Date.now() - beganMs).toBeLessThan(4 * 60_000);
  for (const id of await bootIds()) expect(before).not.toContain(id);
  await expectNoMark(lab);
}

it('patches and reboots one after another, and no request fails', async () => {
  await publishUpdates(scenario.lab);
  await onEach(becomeOutdated('apt', `${MIRROR_URL}/updates.example`));
  await expectRebootsInTurn('patch');
  for (const installed of await onEach(listInstalled('apt'))) expect(installed).toContain('lab-kernel 3');
});

it('reboots them again', () => expectRebootsInTurn('reboot'));
