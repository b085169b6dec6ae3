import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, it, onTestFinished, vi } from 'vitest';
import { BelayError } from '../../../src/domain/errors.ts';
import type { Gateway } from '../../../src/drivers/gateway.ts';
import { connectThrough } from '../../../src/drivers/kubernetes/connect.ts';
import { selfSigned } from './certificates.ts';
import { FakeApi, status } from './fake-api.ts';
import { failureOf } from './harness.ts';

const SERVER = selfSigned('api', 'DNS:kubernetes.default.svc');
const ADMIN = selfSigned('kubernetes-admin');

async function controlPlane(name: string, { identity = SERVER, ca = SERVER, called = 'prod' } = {}) {
  const api = new FakeApi(identity);
  const port = Number(new URL(await api.listen()).port);
  onTestFinished(() => api.close());
  const gateway: Gateway = {
    name,
    readApiAccess: async () => ({ ...ADMIN, ca: ca.cert, clusterName: called, host: '127.0.0.1', port }),
    async connect(host, port) {
      const socket = connect(port, host);
      await once(socket, 'connect');
      return socket;
    },
  };
  return { api, gateway };
}

function clusterBehind(...machines: { gateway: Gateway }[]) {
  const connection = connectThrough(machines.map(({ gateway }) => gateway));
  onTestFinished(() => connection.close());
  return connection.cluster(new AbortController().signal);
}

it("uses the first machine's own API server, as its administrator, over one connection", async () => {
  const cp1 = await controlPlane('cp1');
  const cluster = clusterBehind(cp1, await controlPlane('cp2'));
  expect(await cluster.identify()).toEqual({ uid: 'cluster-uid', name: 'prod' });
  await cluster.nodes.list();
  expect(cp1.api.requests.map(({ client }) => client)).toEqual(['kubernetes-admin', 'kubernetes-admin']);
  expect(cp1.api.connections).toBe(1);
});

it('starts the first request only after a login over SSH, however slow, on any machine', async () => {
  const [cp1, cp2] = [await controlPlane('cp1'), await controlPlane('cp2')];
  const events: string[] = [];
  const { readApiAccess } = cp1.gateway;
  cp1.gateway.readApiAccess = (signal) => (events.push('request'), readApiAccess(signal));
  cp1.gateway.logIn = () => new Promise(() => undefined);
  cp2.gateway.logIn = () => new Promise((resolve) => setTimeout(() => resolve(events.push('login')), 50));
  await clusterBehind(cp1, cp2).identify();
  expect(events).toEqual(['login', 'request']);
});

it('gives a stock name the suffix that it has through a kubeconfig', async () => {
  const cp1 = await controlPlane('cp1', { called: 'cluster.local' });
  cp1.api.put('/api/v1/namespaces', { metadata: { name: 'kube-system', uid: 'uid-1' } });
  expect((await clusterBehind(cp1).identify()).name).toBe('cluster.local-4a49ac');
});

it('moves to another machine when an API server stops, and no read fails', async () => {
  const [cp1, cp2] = [await controlPlane('cp1'), await controlPlane('cp2')];
  const cluster = clusterBehind(cp1, cp2);
  await cluster.identify();
  cp1.api.close();
  await cluster.identify();
  expect([cp1.api.requests.length, cp2.api.requests.length]).toEqual([1, 1]);
});

it('does not wait for a machine that says nothing', async () => {
  const [cp1, cp2] = [await controlPlane('cp1'), await controlPlane('cp2')];
  cp1.gateway.readApiAccess = () => new Promise(() => undefined);
  await clusterBehind(cp1, cp2).identify();
  expect(cp2.api.requests).toHaveLength(1);
});

it('leaves an API server that is not ready, once for all who found it so', async () => {
  const [cp1, cp2] = [await controlPlane('cp1'), await controlPlane('cp2')];
  cp1.api.intercept = () => status(503, 'ServiceUnavailable', 'starting');
  const cluster = clusterBehind(cp1, cp2);
  await Promise.all([failureOf(cluster.identify()), failureOf(cluster.identify())]);
  expect((await cluster.identify()).uid).toBe('cluster-uid');
});

it("sends nothing to a server that the cluster's CA has not signed", async () => {
  const cp1 = await controlPlane('cp1', { identity: selfSigned('other', 'DNS:kubernetes.default.svc') });
  expect(await failureOf(clusterBehind(cp1).identify())).toMatchObject({ kind: 'denied' });
  expect(cp1.api.requests).toEqual([]);
});

it("never moves to another cluster's machine", async () => {
  const other = selfSigned('other', 'DNS:kubernetes.default.svc');
  const [cp1, stranger] = [
    await controlPlane('cp1'),
    await controlPlane('cp2', { identity: other, ca: other }),
  ];
  const cluster = clusterBehind(cp1, stranger);
  await cluster.identify();
  cp1.api.close();
  expect((await failureOf(cluster.identify())).message).toContain('cp2: it belongs to another cluster');
  expect(stranger.api.requests).toEqual([]);
});

it('logs in again, on a new connection, long before a certificate of one day ends', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const cp1 = await controlPlane('cp1');
  const logIn = vi.spyOn(cp1.gateway, 'readApiAccess');
  const cluster = clusterBehind(cp1);
  const counts = [];
  for (let hour = 0; hour < 15; hour += 3) {
    await cluster.identify();
    counts.push([logIn.mock.calls.length, cp1.api.connections].join());
    vi.setSystemTime(Date.now() + 3 * 3_600_000);
  }
  expect(counts).toEqual(['1,1', '1,1', '2,2', '2,2', '3,3']);
});

it('logs in again once the server shows a certificate that the last login does not trust', async () => {
  const cp1 = await controlPlane('cp1');
  const access = await cp1.gateway.readApiAccess(new AbortController().signal);
  vi.spyOn(cp1.gateway, 'readApiAccess').mockResolvedValueOnce({ ...access, ca: ADMIN.cert });
  const cluster = clusterBehind(cp1);
  await failureOf(cluster.identify());
  expect((await cluster.identify()).uid).toBe('cluster-uid');
});

it('with no way in, leads with a refusal and lists the rest', async () => {
  const [cp1, cp2] = [await controlPlane('cp1'), await controlPlane('cp2')];
  cp1.api.close();
  cp2.gateway.connect = () => Promise.reject(new BelayError('denied', 'not allowed', { id: 'refused' }));
  expect(await failureOf(clusterBehind(cp1, cp2).identify())).toMatchObject({
    kind: 'denied',
    message: 'identify the cluster: no way to the API through SSH: cp2: not allowed',
    details: { id: 'refused', seen: [expect.stringMatching(/^cp1: .*ECONNREFUSED/)] },
  });
});
