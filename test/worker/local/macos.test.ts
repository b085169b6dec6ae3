// The ways that belay takes on macOS, run on this machine with Node saying that it is one.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { variablesIn } from '../../../src/worker/embedded/environment.ts';
import { keepAwake } from '../../../src/worker/local/awake.ts';
import { withLock } from '../../../src/worker/local/lock.ts';
import { announce, presentIn } from '../../../src/worker/local/presence.ts';
import { identify, isRunning, isStillRunning } from '../../../src/worker/local/process.ts';
import { LONG_POLL, StateFolder } from '../state-folder.ts';

vi.mock('node:child_process', { spy: true });

function onMacOs() {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  onTestFinished(() => platform.mockRestore());
}

it('knows a process by its start, and watches it with no ps', () => {
  onMacOs();
  const [own, ended] = [identify(process.pid), { pid: spawnSync('true').pid, birth: 'earlier' }];
  expect([own, { ...own, birth: 'earlier' }, ended].map(isRunning)).toEqual([true, false, false]);
  vi.mocked(spawnSync).mockClear();
  expect([own, ended].map(isStillRunning)).toEqual([true, false]);
  expect(spawnSync).not.toHaveBeenCalled();
});

it("does not take a ps that fails for the end of a lock's holder", () => {
  const folder = join(new StateFolder().scratch, 'lock');
  onMacOs();
  announce(folder);
  vi.mocked(spawnSync).mockReturnValueOnce({ status: 1, stdout: '', stderr: 'ps: out of memory\n' });
  expect(() => presentIn(folder)).toThrow('/bin/ps does not say');
  expect(presentIn(folder)).toMatchObject([{ pid: process.pid }]);
});

it('leaves no claim on a lock when ps fails', async () => {
  const folder = join(new StateFolder().scratch, 'lock');
  onMacOs();
  const answer = spawnSync('/bin/ps', ['-o', 'state=', '-o', 'lstart=', '-p', String(process.pid)], {
    encoding: 'utf8',
  });
  vi.mocked(spawnSync).mockReturnValueOnce(answer).mockReturnValueOnce({ status: 1, stdout: '', stderr: '' });
  await expect(withLock(folder, () => undefined)).rejects.toThrow('/bin/ps does not say');
  expect(readdirSync(folder)).toEqual([]);
});

it("passes over the Finder's files", () => {
  const folder = join(new StateFolder().scratch, 'lock');
  onMacOs();
  mkdirSync(folder);
  writeFileSync(join(folder, '.DS_Store'), '');
  expect([presentIn(folder), existsSync(join(folder, '.DS_Store'))]).toEqual([[], true]);
});

it("does not ask a later command for the variables of a Terminal's session", () => {
  const session = ['XPC_FLAGS', 'XPC_SERVICE_NAME', 'SECURITYSESSIONID', 'LaunchInstanceID', 'COMMAND_MODE'];
  expect(variablesIn(Object.fromEntries([...session, 'VAULT_TOKEN'].map((name) => [name, '1'])))).toEqual([
    'VAULT_TOKEN',
  ]);
});

it('has caffeinate wait for the worker', async () => {
  const folder = new StateFolder();
  const asked = folder.write('asked', '');
  folder.write('caffeinate', `#!/bin/sh\necho "$@" >${asked}\n`);
  vi.stubEnv('PATH', folder.scratch);
  onMacOs();
  keepAwake();
  await expect.poll(() => readFileSync(asked, 'utf8'), LONG_POLL).toBe(`-i -w ${process.pid}\n`);
});
