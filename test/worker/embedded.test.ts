import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { endProcess, isRunning } from '../../src/worker/local/process.ts';
import { type TemporalService, connectTemporal, hasTemporalState } from '../../src/worker/service.ts';
import { kubeconfigIn } from './silent.ts';
import { PATIENTLY, StateFolder } from './state-folder.ts';

const cluster = { name: 'test', uid: 'cluster-uid' };

async function connect(): Promise<TemporalService> {
  const service = await connectTemporal();
  onTestFinished(() => service.close().catch(() => undefined));
  return service;
}

describe('the embedded server', () => {
  it('starts once for two callers, on loopback, in a private folder', async () => {
    const folder = new StateFolder();
    expect(hasTemporalState()).toBe(false);

    const [first, second] = await Promise.all([connect(), connect()]);

    expect(first).toMatchObject({ embedded: true, address: expect.stringMatching(/^127\.0\.0\.1:/) });
    expect([first.address, second.address]).toEqual([folder.server().address, folder.server().address]);
    expect(hasTemporalState()).toBe(true);
    expect(statSync(folder.home).mode & 0o777).toBe(0o700);
    expect(readFileSync(join(folder.home, 'format'), 'utf8')).toBe('1\n');
    const { config } = await first.client.workflowService.describeNamespace({ namespace: 'default' });
    expect(Number(config?.workflowExecutionRetentionTtl?.seconds)).toBe(90 * 24 * 3600);
    expect((await fetch(first.uiUrl()!)).status).toBe(200);
  });

  it('keeps its workflows through kill -9, and comes back with no worker', async () => {
    const folder = new StateFolder();
    const before = await connect();
    await before.client.workflow.start('anything', { workflowId: 'kept', taskQueue: 'unserved' });
    await before.startWorker(cluster, { kubeconfig: await kubeconfigIn(folder) }, { restart: false });
    expect(await before.workerAlive(cluster)).toBe(true);
    const [killed, worker] = [folder.server(), folder.workers()[0]!];

    await endProcess(killed, 0);
    const after = await connect();

    expect(folder.server().pid).not.toBe(killed.pid);
    expect((await after.client.workflow.getHandle('kept').describe()).status.name).toBe('RUNNING');
    expect(isRunning(worker)).toBe(false);
    expect(await after.workerAlive(cluster)).toBe(false);
    await expect.poll(() => isRunning(killed.janitor!), PATIENTLY).toBe(false);
  });

  it('recovers from a first start that left half a database', async () => {
    const folder = new StateFolder();
    const script = '#!/bin/sh\necho half >temporal/temporal.db\necho "disk is full" >&2\nexit 1\n';
    vi.stubEnv('BELAY_TEMPORAL_CLI', folder.write('broken', script));
    await expect(connectTemporal()).rejects.toMatchObject({
      message: expect.stringContaining('ends as soon as it starts'),
      details: { seen: expect.arrayContaining(['disk is full']) },
    });
    expect(readFileSync(join(folder.home, 'temporal/temporal.db'), 'utf8')).toBe('half\n');
    expect(hasTemporalState()).toBe(false);

    vi.unstubAllEnvs();
    vi.stubEnv('BELAY_HOME', folder.home);
    expect(await (await connect()).openUpgrades()).toEqual([]);
  });

  it('stays while a caller is connected, and goes away with its helpers once idle', async () => {
    const folder = new StateFolder();
    vi.stubEnv('BELAY_IDLE_SECONDS', '2');
    const service = await connect();
    const server = folder.server();
    await service.startWorker(cluster, { kubeconfig: await kubeconfigIn(folder) }, { restart: false });
    const workers = folder.workers();

    await expect.poll(() => workers.filter(isRunning), PATIENTLY).toEqual([]);
    const log = () => readFileSync(join(folder.home, 'logs/worker.log'), 'utf8');
    await expect.poll(log, PATIENTLY).toContain('exits: no upgrade is open');
    expect(await service.openUpgrades()).toEqual([]);
    expect(isRunning(server)).toBe(true);

    await service.close();
    await expect.poll(() => [server, server.janitor!].filter(isRunning), PATIENTLY).toEqual([]);
  });
});
