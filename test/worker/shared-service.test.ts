import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { startUpgrade } from '../../src/client/upgrades/start.ts';
import { connectTemporal } from '../../src/worker/service.ts';
import { recentPollers } from '../../src/worker/temporal/lookups.ts';
import { base64, selfSigned } from '../drivers/kubernetes/certificates.ts';
import { FakeApi } from '../drivers/kubernetes/fake-api.ts';
import { SERVER, TOKEN, failureOf, kubeconfigOf } from '../drivers/kubernetes/harness.ts';
import { belay } from './belay-process.ts';
import { API_KEY, guardedService, newNamespace } from './guarded-service.ts';
import { LONG_POLL, StateFolder } from './state-folder.ts';
import { connect, simulatedUpgrade } from './upgrades.ts';

/** An API server that fails every request for the Lease until it is let go, which holds its upgrade open. */
async function heldCluster(folder: StateFolder, name: string) {
  const api = new FakeApi(SERVER);
  const server = await api.listen();
  onTestFinished(() => api.close());
  const identity = { name, uid: `${name}-uid` };
  api.put('/api/v1/namespaces', { metadata: { name: 'kube-system', uid: identity.uid } });
  const endpoint = { server, 'certificate-authority-data': base64(SERVER.cert) };
  const kubeconfig = folder.write(name, JSON.stringify(kubeconfigOf(name, endpoint, { token: TOKEN })));
  const state = { up: true, held: true };
  api.intercept = ({ path }) => (!state.up || (state.held && path.includes('/leases')) ? 'reset' : undefined);
  const leaseHolders = () =>
    api.requests.flatMap(({ method, body }) => (method === 'POST' ? body.spec.holderIdentity : []));
  return { identity, kubeconfig, state, leaseHolders };
}

describe('a service that demands an API key', () => {
  it('has two clusters served at once, each by the worker that reaches it, and shows that', async () => {
    const folder = new StateFolder();
    const { namespace, addSearchAttributes } = await newNamespace();
    await addSearchAttributes();
    const service = await guardedService(folder, namespace, 'key');
    const [east, west] = [await heldCluster(folder, 'east'), await heldCluster(folder, 'west')];
    const workerFor = ({ kubeconfig }: typeof east) =>
      belay('worker', '--kubeconfig', kubeconfig, '--listen', '0', '--log-format', 'json');
    // So its worker cannot tell by a UID which of the two upgrades is its own.
    west.state.up = false;
    const eastWorker = workerFor(east);

    // With no node in the plan, an upgrade takes the Lease and gives it back, and needs no SSH.
    const temporal = await connect();
    const { client } = temporal.service;
    const { plan, spec } = await simulatedUpgrade();
    const start = async ({ identity: cluster }: typeof east) =>
      (await startUpgrade(temporal, { plan: { ...plan, cluster, phases: [] }, spec, access: {} })).id;
    const [eastId, westId] = [await start(east), await start(west)];

    // Only now, or on a busy machine its wait for a better worker could run out first.
    await expect.poll(() => recentPollers(client, east.identity), LONG_POLL).not.toEqual([]);
    const westWorker = workerFor(west);
    await expect.poll(westWorker.log, LONG_POLL).toContain('serving west as a stand-in');
    await expect.poll(westWorker.log, LONG_POLL).toMatch(`belay-${eastWorker.child.pid}@`);
    west.state.up = true;
    await expect.poll(westWorker.log, LONG_POLL).toContain('"serving west"');

    const { body } = await eastWorker.get('/metrics');
    expect(body).toContain(`belay_upgrade_served{upgrade="${eastId}",cluster="east"} 1`);
    expect(body).toContain(`belay_upgrade_served{upgrade="${westId}",cluster="west"} 0`);
    expect(body).toContain(`belay_upgrade_state{upgrade="${westId}",cluster="west",state="starting"} 1`);
    expect(await eastWorker.get('/healthz')).toEqual({ status: 200, body: 'ok\n' });

    // The SDK quotes the refusal, and so the key, as it fails to send the held step's heartbeat.
    service.key = 'the-next-api-key';
    await expect.poll(eastWorker.log, LONG_POLL).toContain('Bearer [redacted]');
    service.key = API_KEY;

    east.state.held = west.state.held = false;
    for (const [cluster, worker, id] of [
      [east, eastWorker, eastId],
      [west, westWorker, westId],
    ] as const) {
      expect(await client.workflow.getHandle(id).result()).toMatchObject({ state: 'done', remains: [] });
      expect(cluster.leaseHolders()).toEqual([id]);
      const pollers = await recentPollers(client, cluster.identity);
      expect(new Set(pollers.map((identity) => identity.split('@')[0]))).toEqual(
        new Set([`belay-${worker.child.pid}`]),
      );
      await expect.poll(worker.entries, LONG_POLL).toContainEqual(
        expect.objectContaining({
          time: expect.any(String),
          level: 'info',
          upgrade: id,
          step: 'releaseCluster',
          result: 'ok',
        }),
      );
      expect(worker.log()).not.toMatch(new RegExp(`${API_KEY}|${TOKEN}`));
    }
    const metrics = async () => (await eastWorker.get('/metrics')).body;
    await expect.poll(metrics, LONG_POLL).not.toContain('upgrade="');
    expect(await metrics()).toContain('belay_step_duration_seconds_count{step="releaseCluster",result="ok"}');
  }, 180_000);

  it('refuses a wrong key, which no message holds', async () => {
    const { address } = await guardedService(new StateFolder(), 'default', 'key');
    vi.stubEnv('TEMPORAL_API_KEY', 'the-wrong-api-key');

    const { message, details } = await failureOf(connectTemporal());

    expect(message).toBe(`the Temporal service at ${address} refused our credentials`);
    expect(details.seen).toEqual(['no such key: Bearer [redacted]']);
  });

  it('takes a key that ends in a line break, as one from a file does', async () => {
    await guardedService(new StateFolder(), 'default', 'key');
    vi.stubEnv('TEMPORAL_API_KEY', `${API_KEY}\n`);

    await expect(connect()).resolves.toBeDefined();
  });

  it('is not trusted under another authority', async () => {
    const folder = new StateFolder();
    const { address } = await guardedService(folder, 'default', 'key');
    folder.write('ca.pem', selfSigned('another').cert);

    const { message, details } = await failureOf(connectTemporal());

    expect(message).toBe(`cannot make a TLS connection to the Temporal service at ${address}`);
    expect(details.remedy).toContain('TEMPORAL_TLS_SERVER_CA_CERT_PATH');
    expect(JSON.stringify(details)).not.toContain(API_KEY);
  });
});

describe('a service that demands a client certificate', () => {
  it('runs an upgrade once its operator has added the search attributes that belay names', async () => {
    const { namespace, addSearchAttributes } = await newNamespace();
    await guardedService(new StateFolder(), namespace, 'certificate');
    const temporal = await connect();
    const { service } = temporal;

    expect((await failureOf(service.registerSearchAttributes())).details).toEqual({
      seen: ['Request unauthorized.'],
      remedy: expect.stringContaining('Keyword: BelayCluster, BelayUpgrade, BelayNode, BelayState'),
    });
    await addSearchAttributes();
    await service.registerSearchAttributes();

    const { plan, spec, open } = await simulatedUpgrade();
    const worker = await service.serve(plan.cluster, open);
    const { id } = await startUpgrade(temporal, { plan, spec });
    expect(await service.client.workflow.getHandle(id).result()).toMatchObject({ state: 'done' });
    await worker.stop();
  });

  it('turns away a caller with none, who is told where one goes', async () => {
    await guardedService(new StateFolder(), 'default', 'certificate');
    vi.stubEnv('TEMPORAL_TLS_CLIENT_CERT_PATH', undefined);
    vi.stubEnv('TEMPORAL_TLS_CLIENT_KEY_PATH', undefined);

    expect((await failureOf(connectTemporal())).details.remedy).toContain('TEMPORAL_TLS_CLIENT_CERT_PATH');
  });
});
