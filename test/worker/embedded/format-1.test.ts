// A state folder of format 1: a server with no proxy, and no seal in its database.
import { spawn } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import getPort from 'get-port';
import { expect, it, onTestFinished, vi } from 'vitest';
import { UpgradeReader } from '../../../src/client/upgrades/reader.ts';
import { workerRecord } from '../../../src/worker/embedded/layout.ts';
import { identify, isRunning } from '../../../src/worker/local/process.ts';
import { connectTemporal, hasTemporalState } from '../../../src/worker/service.ts';
import { devServerArguments } from '../../../src/worker/temporal/dev-server.ts';
import { findTemporalProgram } from '../../../src/worker/temporal/program.ts';
import { belay } from '../../support/belay.ts';
import { forbidNamespaces, innerAddressOf, ownersUpgrade } from '../proxy/owner.ts';
import { kubeconfigIn } from '../silent.ts';
import { LONG_POLL, StateFolder } from '../state-folder.ts';
import { connect } from '../upgrades.ts';

async function serverOfFormat1({ home }: StateFolder) {
  mkdirSync(join(home, 'temporal'), { recursive: true });
  const [program, port] = [await findTemporalProgram(), await getPort()];
  const args = devServerArguments({ port, database: join(home, 'temporal/temporal.db') });
  const child = spawn(program, args, { stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  const address = `127.0.0.1:${port}`;
  const server = { ...identify(child.pid), address, ui: 'http://127.0.0.1:8233', program, namespaceId: 'id' };
  writeFileSync(join(home, 'server.json'), JSON.stringify(server));
  writeFileSync(join(home, 'format'), '1\n');

  vi.stubEnv('TEMPORAL_ADDRESS', address);
  const service = await vi.waitFor(connectTemporal, LONG_POLL);
  await vi.waitFor(() => service.registerSearchAttributes(), LONG_POLL);
  await service.close();
  return server;
}

it('a worker that was alive is started again, with its own variables', async () => {
  const folder = new StateFolder();
  await serverOfFormat1(folder);
  vi.stubEnv('TEMPORAL_ADDRESS', undefined);
  const child = spawn('sleep', ['600'], { env: { ...process.env, HOOK_TOKEN: 'of the old worker' } });
  onTestFinished(() => void child.kill());
  const [old, cluster] = [identify(child.pid), { name: 'test', uid: 'cluster-uid' }];
  workerRecord(cluster).write({
    ...old,
    cluster,
    access: { kubeconfig: await kubeconfigIn(folder) },
    wantedAtMs: 0,
  });

  expect(await (await connect()).service.workerAlive(cluster)).toBe(true);
  expect(isRunning(old)).toBe(false);
  expect(readFileSync(`/proc/${folder.workers()[0].pid}/environ`, 'utf8')).toContain(
    'HOOK_TOKEN=of the old worker',
  );
});

it.each(['home', 'home#1'])(
  'an upgrade in %s goes on from the middle of a step, behind the proxy',
  async (name) => {
    const folder = new StateFolder(name);
    const old = await serverOfFormat1(folder);
    const before = await ownersUpgrade({ approval: { uncordon: 'all' } });
    const { id, site } = before;
    site.machine('w1').heldSteps.add('kubeadm');
    await before.serve();
    await before.reaches('awaiting-approval');
    await before.handle.signal('approve', 'cp1');
    await expect.poll(() => site.changes, LONG_POLL).toContain('w1 kubeadm');
    await before.stopWorker();

    vi.stubEnv('TEMPORAL_ADDRESS', undefined);
    forbidNamespaces(folder);
    expect(hasTemporalState()).toBe(true);
    const temporal = await connect();
    expect(isRunning(old)).toBe(false);
    expect(readFileSync(join(folder.home, 'format'), 'utf8')).toBe('2\n');
    const reader = new UpgradeReader(temporal, id);
    expect((await reader.read()).status).toMatchObject({ state: 'running', done: 1 });

    // What is unsealed counted until now, and no longer does.
    const connection = await Connection.connect({ address: innerAddressOf(folder.server()) });
    onTestFinished(() => connection.close());
    const stranger = new Client({ connection });
    await stranger.workflow.getHandle(id).signal('abort');

    site.machine('w1').heldSteps.clear();
    const worker = await temporal.service.serve(site, before.open);
    onTestFinished(() => worker.stop());
    const state = async () => (await reader.read()).status.state;
    await expect.poll(state, LONG_POLL).toBe('awaiting-approval');
    await belay('approve', 'w1', id);
    await expect.poll(state, LONG_POLL).toBe('done');

    expect(site.changes.filter((change) => change === 'w1 kubeadm')).toHaveLength(1);
    expect(await belay('report', id)).toMatch(/approve cp1.*approve w1/s);
    expect(await belay('logs', 'cp1', id)).toContain('Run kubeadm upgrade');

    // A reset copies old events into a new run, where they do not count.
    const visit = stranger.workflow.getHandle(`${id}/control-plane/cp1`);
    const changes = [...site.changes];
    await stranger.workflowService.resetWorkflowExecution({
      namespace: 'default',
      workflowExecution: { workflowId: visit.workflowId },
      workflowTaskFinishEventId: 4,
      requestId: 'reset',
    });
    await expect.poll(async () => (await visit.describe()).status.name, LONG_POLL).toBe('TERMINATED');
    expect(site.changes).toEqual(changes);
  },
);
