import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { startUpgrade } from '../../src/client/upgrades/start.ts';
import { endProcess, isRunning } from '../../src/worker/local/process.ts';
import { belay } from '../support/belay.ts';
import { kubeconfigIn } from '../worker/silent.ts';
import { StateFolder } from '../worker/state-folder.ts';
import { connect, simulatedUpgrade } from '../worker/upgrades.ts';

it('a command starts a dead worker with the latest credentials and variables, or not at all', async () => {
  const folder = new StateFolder();
  const { plan, spec } = await simulatedUpgrade();
  const first = await kubeconfigIn(folder);
  const latest = folder.write('renewed', readFileSync(first, 'utf8'));
  await startUpgrade(await connect(), { plan, spec, access: { kubeconfig: first } });

  vi.stubEnv('HOOK_TOKEN', 'a value that is secret');
  vi.stubEnv('TMUX_PANE', '%1');
  await belay('resume', '--kubeconfig', latest);
  await endProcess(folder.workers()[0], 0);

  vi.stubEnv('HOOK_TOKEN', 'an older value');
  await belay('set', 'max-unavailable', '3');
  const [revived] = folder.workers();
  expect(revived.access).toEqual({ kubeconfig: latest });
  expect(readFileSync(`/proc/${revived.pid}/environ`, 'utf8')).toContain('HOOK_TOKEN=a value that is secret');

  // The values are lost with the server.
  for (const each of [revived, folder.server()]) await endProcess(each, 0);
  vi.stubEnv('HOOK_TOKEN', undefined);
  vi.stubEnv('TMUX_PANE', undefined);
  const refusal = await belay('skip', 'w1').catch((error) => error);
  expect(refusal.code).toBe(2);
  expect(refusal.stderr.replace(/\s+/g, ' ')).toMatch(
    /"skip w1" is recorded.*not set here: HOOK_TOKEN .*belay resume/,
  );
  expect(folder.workers().filter(isRunning)).toEqual([]);
  const files = readdirSync(folder.home, { recursive: true }).map((name) => join(folder.home, name));
  const holdsValue = (path: string) =>
    statSync(path).isFile() && readFileSync(path).includes('that is secret');
  expect(files.filter(holdsValue)).toEqual([]);

  vi.stubEnv('HOOK_TOKEN', 'a value that is secret');
  await belay('set', 'max-unavailable', '2');
  expect(folder.workers().filter(isRunning)).toMatchObject([{ access: { kubeconfig: latest } }]);

  vi.stubEnv('HOOK_TOKEN', undefined);
  expect(await belay('resume')).toContain('lacks HOOK_TOKEN');
  expect(folder.workers().filter(isRunning)).toMatchObject([{ access: { kubeconfig: latest } }]);
}, 240_000);
