// Jobs as they run with no systemd. The lab proves them under BusyBox.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, it } from 'vitest';
import { runJob, workspace } from '../../../src/drivers/host/jobs/jobs.ts';
import type { Remote } from '../../../src/drivers/host/remote.ts';
import { localNode } from './local-node.ts';

let folder: string;
let remote: Remote;

beforeEach(async () => void ({ folder, remote } = await localNode()));

const ask = (script: string, timeoutMs = 60_000, step = 'step') =>
  runJob(remote, { upgradeId: 'up', round: 1, step, timeoutMs }, ['sh', '-c', `cd ${folder}; ${script}`]);
const ends = (...job: Parameters<typeof ask>) =>
  expect.poll(async () => (await ask(...job)).state, { timeout: 30_000 });
const UNTIL_TOLD = 'until [ -e go ]; do sleep 0.1; done';
const tell = () => remote.call(['touch', join(folder, 'go')]);

it('runs once however often it is asked for, and keeps a second job waiting', async () => {
  const first = `echo first >>order; ${UNTIL_TOLD}`;
  expect((await Promise.all([ask(first), ask(first)])).map(({ state }) => state)).toEqual([
    'running',
    'running',
  ]);
  expect((await ask('echo second >>order; exit 3', 60_000, 'other')).state).toBe('running');
  await tell();
  await ends(first).toBe('succeeded');
  await ends('', 60_000, 'other').toBe('failed');
  expect(readFileSync(join(folder, 'order'), 'utf8')).toBe('first\nsecond\n');
});

it('starts again after it was killed', async () => {
  await ends('[ -e killed ] || { touch killed; kill -KILL $(ps -o ppid= -p $(ps -o ppid= -p $PPID)); }').toBe(
    'succeeded',
  );
  expect(readFileSync(join(folder, 'belay/run/jobs/up/1-step/starts'), 'utf8')).toBe('\n\n');
});

it('is ended at its deadline with all that it has started', async () => {
  await ends(`(${UNTIL_TOLD}; touch survived) & wait`, 1000).toBe('timed-out');
  await tell();
  await ends('sleep 0.5', 60_000, 'other').toBe('succeeded');
  expect(existsSync(join(folder, 'survived'))).toBe(false);
});

it('has begun while it runs and once it has ended, and not where it was interrupted', async () => {
  const hasBegun = () =>
    workspace(remote).hasBegun({ upgradeId: 'up', round: 1, step: 'step', timeoutMs: 0 });
  expect(await hasBegun()).toBe(false);
  await ask(UNTIL_TOLD);
  expect(await hasBegun()).toBe(true);
  await tell();
  await ends('').toBe('succeeded');
  expect(await hasBegun()).toBe(true);
  rmSync(join(folder, 'belay/run/jobs/up/1-step/exit'));
  await expect.poll(hasBegun, { timeout: 30_000 }).toBe(false);
});

it('takes no other folder for a round, and refuses a job of an earlier one', async () => {
  mkdirSync(join(folder, 'belay/run/jobs/up/patches-1'), { recursive: true });
  await ends('echo said').toBe('succeeded');
  expect((await ask('')).output).toEqual(['said']);

  mkdirSync(join(folder, 'belay/run/jobs/up/2-step'));
  await expect(ask('true', 60_000, 'other')).rejects.toThrow('round 2 has begun');
});
