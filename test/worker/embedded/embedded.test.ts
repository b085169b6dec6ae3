import { once } from 'node:events';
import { readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { endProcess, isRunning } from '../../../src/worker/local/process.ts';
import { type TemporalService, connectTemporal, hasTemporalState } from '../../../src/worker/service.ts';
import { kubeconfigIn } from '../silent.ts';
import { LONG_POLL, StateFolder } from '../state-folder.ts';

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
    expect(readFileSync(join(folder.home, 'format'), 'utf8')).toBe('2\n');
    const { config } = await first.client.workflowService.describeNamespace({ namespace: 'default' });
    expect(Number(config?.workflowExecutionRetentionTtl?.seconds)).toBe(90 * 24 * 3600);
    expect((await fetch(first.uiUrl()!)).status).toBe(200);
  });

  it('keeps its workflows through kill -9, and comes back with no worker', async () => {
    const folder = new StateFolder();
    const before = await connect();
    await before.client.workflow.start('anything', { workflowId: 'kept', taskQueue: 'unserved' });
    await before.startWorker(cluster, { kubeconfig: await kubeconfigIn(folder) });
    expect(await before.workerAlive(cluster)).toBe(true);
    const [killed, worker] = [folder.server(), folder.workers()[0]!];

    await endProcess(killed, 0);
    const after = await connect();

    expect(folder.server().pid).not.toBe(killed.pid);
    expect((await after.client.workflow.getHandle('kept').describe()).status.name).toBe('RUNNING');
    expect(isRunning(worker)).toBe(false);
    expect(await after.workerAlive(cluster)).toBe(false);
    await expect.poll(() => isRunning(killed.janitor!), LONG_POLL).toBe(false);
  });

  it('keeps its workflows in a state folder whose name a URI would cut short', async () => {
    const name = "a%20b 'c'?d#e";
    const folder = new StateFolder(name);
    await (await connect()).client.workflow.start('anything', { workflowId: 'kept', taskQueue: 'unserved' });
    await endProcess(folder.server(), 0);

    expect(hasTemporalState()).toBe(true);
    expect((await (await connect()).client.workflow.getHandle('kept').describe()).status.name).toBe(
      'RUNNING',
    );
    expect(readdirSync(folder.scratch)).toEqual([name]);
  });

  it('ends with its proxy, and trusts nobody who takes the port then', async () => {
    const folder = new StateFolder();
    const before = await connect();
    const server = folder.server();
    await endProcess(server.proxy!, 0);
    await expect.poll(() => isRunning(server), LONG_POLL).toBe(false);

    const calls: string[] = [];
    const { cert, private: key } = await generate([{ name: 'commonName', value: 'localhost' }]);
    const squatter = createSecureServer({ cert, key }, ({ url }) => calls.push(url));
    await once(squatter.listen(Number(server.address.split(':')[1]), '127.0.0.1'), 'listening');
    onTestFinished(() => void squatter.close());
    let connections = 0;
    squatter.on('connection', () => connections++);
    const { client } = before;
    await expect(client.withDeadline(Date.now() + 5000, () => client.workflow.count())).rejects.toThrow();
    expect({ calls, wasTried: connections > 0 }).toEqual({ calls: [], wasTried: true });

    expect((await connect()).address).not.toBe(server.address);
  });

  it('does not make new keys for a database whose keys are lost', async () => {
    const folder = new StateFolder();
    await connect();
    await endProcess(folder.server(), 0);
    rmSync(join(folder.home, 'temporal/keys.json'));
    await expect(connectTemporal()).rejects.toThrow('keys.json is missing');
  });

  it('recovers from a first start that left half a database', async () => {
    const folder = new StateFolder();
    const script = '#!/bin/sh\necho half >temporal/temporal.db\necho "disk is full" >&2\nexit 1\n';
    vi.stubEnv('BELAY_TEMPORAL_CLI', folder.write('broken', script));
    await expect(connectTemporal()).rejects.toMatchObject({
      message: expect.stringContaining('exits as soon as it starts'),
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
    await service.startWorker(cluster, { kubeconfig: await kubeconfigIn(folder) });
    const workers = folder.workers();

    await expect.poll(() => workers.filter(isRunning), LONG_POLL).toEqual([]);
    const log = () => readFileSync(join(folder.home, 'logs/worker.log'), 'utf8');
    await expect.poll(log, LONG_POLL).toContain('exits: no upgrade is open');
    expect(await service.openUpgrades()).toEqual([]);
    expect(isRunning(server)).toBe(true);

    await service.close();
    await expect
      .poll(() => [server, server.proxy!, server.janitor!].filter(isRunning), LONG_POLL)
      .toEqual([]);
  });
});
