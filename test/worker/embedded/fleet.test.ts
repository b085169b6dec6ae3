import { expect, it, vi } from 'vitest';
import { fleetOf } from '../../../src/client/fleet/planning.ts';
import { newFleetId, startFleet } from '../../../src/client/fleet/start.ts';
import { queueOwnerOf } from '../../../src/domain/fleet/workflow.ts';
import { environmentOf } from '../../../src/worker/embedded/environment.ts';
import { endProcess } from '../../../src/worker/local/process.ts';
import { belay } from '../../support/belay.ts';
import { kubeconfigIn } from '../silent.ts';
import { LONG_POLL, StateFolder } from '../state-folder.ts';
import { connect, simulatedUpgrade } from '../upgrades.ts';

it("gives a fleet's cluster a process of its own, with only its own secrets, and starts that again", async () => {
  const folder = new StateFolder();
  vi.stubEnv('SUDO_OF_A', 'one');
  vi.stubEnv('SUDO_OF_B', 'other');
  const { plan, spec } = await simulatedUpgrade();
  // Its API never answers, so the cluster's turn stays at its plan.
  const access = { kubeconfig: await kubeconfigIn(folder), sudoPassword: { variable: 'SUDO_OF_A' } };
  const clusters = [{ name: 'a', stage: 0, planning: { report: { plan, findings: [] }, spec, access } }];
  const rules = {
    name: 'shop',
    purpose: 'upgrade',
    stages: [{ name: 'all', width: 1 }],
    pollIntervalMs: 100,
  };
  const fleet = fleetOf({ ...rules, clusters, secretVariables: ['SUDO_OF_A', 'SUDO_OF_B'] }, {});
  const [temporal, id] = [await connect(), newFleetId(fleet)];
  await temporal.service.startWorker(queueOwnerOf(id, fleet.name), {});
  await startFleet(temporal, id, fleet, 'digest');

  const workerOf = (name: string) => folder.workers().find(({ cluster }) => cluster.name === name);
  const secretsOf = (name: string) =>
    Object.keys(environmentOf(workerOf(name)) ?? {}).filter((each) => each.startsWith('SUDO_OF'));
  await expect.poll(() => workerOf('a'), LONG_POLL).toBeDefined();
  expect(secretsOf('a')).toEqual(['SUDO_OF_A']);

  const first = workerOf('a');
  for (const name of ['shop', 'a']) await endProcess(workerOf(name), 0);
  expect(await belay('fleet', 'pause')).toContain('Accepted: pause.');
  await expect.poll(() => workerOf('a').pid, LONG_POLL).not.toBe(first.pid);
  expect(secretsOf('a')).toEqual(['SUDO_OF_A']);

  const { code, stdout } = await belay('fleet', 'abort', '--watch').catch((error) => error);
  expect([code, stdout]).toEqual([1, expect.stringContaining('has ended as aborted')]);
});
