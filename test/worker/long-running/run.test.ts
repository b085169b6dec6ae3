import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { endProcess, isRunning } from '../../../src/worker/local/process.ts';
import { connectTemporal } from '../../../src/worker/service.ts';
import { belay } from '../belay-process.ts';
import { silentAddress } from '../silent.ts';
import { LONG_POLL, StateFolder } from '../state-folder.ts';

describe('belay worker', () => {
  it('shares the embedded server, starts it again after kill -9, and exits 0 on SIGTERM', async () => {
    const folder = new StateFolder();
    const worker = belay('worker');
    const watches = () => worker.log().split('watching for upgrades').length - 1;
    await expect.poll(watches, LONG_POLL).toBe(1);
    expect(existsSync(join(folder.home, 'last-contact'))).toBe(true);

    const first = folder.server();
    await (await connectTemporal()).close();
    expect(folder.server()).toEqual(first);

    await endProcess(first, 0);
    await expect.poll(watches, LONG_POLL).toBe(2);
    expect(isRunning(folder.server())).toBe(true);

    worker.child.kill('SIGTERM');
    expect(await worker.status).toBe(0);
    await expect.poll(() => isRunning(first.janitor!), LONG_POLL).toBe(false);
  });

  it('names a TEMPORAL_ADDRESS that gives no answer, and starts no server in its place', async () => {
    const folder = new StateFolder();
    const address = await silentAddress();
    vi.stubEnv('TEMPORAL_ADDRESS', address);

    const worker = belay('worker');

    expect(await worker.status).toBe(1);
    expect(worker.log()).toContain(`cannot reach the Temporal service at ${address}`);
    expect(worker.log()).toContain('Check TEMPORAL_ADDRESS');
    expect(folder.server()).toBeUndefined();
  });

  it('refuses a state folder of a newer format', async () => {
    const folder = new StateFolder();
    mkdirSync(folder.home);
    folder.write('home/format', '3\n');

    const worker = belay('worker');

    expect(await worker.status).toBe(2);
    expect(worker.log()).toContain('has format "3", and this belay reads format 2');
  });

  it('exits 2 on a port that is taken, with that in JSON, before it starts a server', async () => {
    const folder = new StateFolder();
    const address = await silentAddress();

    const worker = belay('worker', '--listen', address, '--log-format', 'json');

    expect(await worker.status).toBe(2);
    expect(worker.entries()).toMatchObject([
      { level: 'error', message: `cannot listen on ${address}: another program has that port` },
    ]);
    expect(folder.server()).toBeUndefined();
  });
});
