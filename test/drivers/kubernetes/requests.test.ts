import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type AddressInfo, connect, type Socket } from 'node:net';
import { inspect } from 'node:util';

import { describe, expect, it, onTestFinished, vi } from 'vitest';

import { base64, selfSigned } from './certificates.ts';
import { status } from './fake-api.ts';
import { failureOf, putNode, start, TOKEN } from './harness.ts';

describe('connections', () => {
  it('asks nothing until it is used, then sends every request over one connection', async () => {
    const { api, connection, cluster } = await start();
    expect(api.connections).toBe(0);
    expect(await cluster.identify()).toEqual({ uid: 'cluster-uid', name: 'lab' });
    await cluster.lease.read();
    await connection.cluster(new AbortController().signal).nodes.list();
    expect([api.requests.length, api.connections]).toEqual([3, 1]);
  });

  it('repeats a read once if its kept-alive connection is dead', async () => {
    const { api, cluster } = await start();
    await cluster.identify();
    api.intercept = () => (api.requests.length === 2 ? 'reset' : undefined);
    await cluster.identify();
    expect(api.requests).toHaveLength(3);

    api.intercept = () => 'reset';
    expect((await failureOf(cluster.identify())).kind).toBe('unreachable');
    expect(api.requests).toHaveLength(5);
  });

  it('never repeats a write', async () => {
    const { api, cluster } = await start();
    await cluster.identify();
    api.intercept = () => 'reset';
    const probePod = { node: 'w1', qosClass: 'BestEffort', image: 'pause' } as const;
    expect((await failureOf(cluster.probePods.start(probePod))).kind).toBe('unreachable');
    expect(api.requests).toHaveLength(2);
  });

  it('gives up on a request that hangs', async () => {
    const { api, cluster } = await start({ timeouts: { requestMs: 100 } });
    api.intercept = () => 'hang';
    expect(await failureOf(cluster.nodes.get('w1'))).toMatchObject({
      kind: 'unreachable',
      message: expect.stringMatching(/^read node w1: no answer from https:.* timed out/),
    });
  });

  it("throws the caller's own reason when the caller aborts", async () => {
    const { api, connection } = await start();
    const [caller, reason] = [new AbortController(), new Error('cancelled')];
    api.intercept = () => (caller.abort(reason), 'hang');
    const cluster = connection.cluster(caller.signal);
    await expect(cluster.nodes.list()).rejects.toBe(reason);
    await expect(cluster.identify()).rejects.toBe(reason);
    expect(api.requests).toHaveLength(1);
  });

  it('ends what is in flight when it is closed, and opens nothing more', async () => {
    const { api, cluster, connection } = await start();
    await cluster.identify();
    api.intercept = () => (connection.close(), 'hang');
    expect((await failureOf(cluster.identify())).kind).toBe('unreachable');
    expect((await failureOf(cluster.identify())).message).toContain('closed');
    expect(api.connections).toBe(1);
  });

  it('keeps one tunnel open through proxy-url', async () => {
    const tunnels: string[] = [];
    const { api, cluster } = await start({
      cluster: {
        'proxy-url': await proxy((target, client) => {
          tunnels.push(target);
          const upstream = connect(Number(target.split(':')[1]), '127.0.0.1');
          upstream.on('error', () => client.destroy());
          client.write('HTTP/1.1 200 OK\r\n\r\n');
          client.pipe(upstream).pipe(client);
        }),
      },
    });
    await cluster.identify();
    await cluster.identify();
    expect([api.requests.length, tunnels.length]).toEqual([2, 1]);
  });

  it('gives up on a proxy that hangs', async () => {
    const { cluster } = await start({
      cluster: { 'proxy-url': await proxy(() => undefined) },
      timeouts: { requestMs: 100 },
    });
    expect((await failureOf(cluster.identify())).message).toContain('timed out');
  });
});

describe('TLS', () => {
  it('is denied by a server that another authority signed, whatever the environment says', async () => {
    vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { api, cluster } = await start({
      cluster: { 'certificate-authority-data': base64(selfSigned('other').cert) },
    });
    expect(await failureOf(cluster.identify())).toMatchObject({
      kind: 'denied',
      details: { id: 'api-denied' },
    });
    expect(api.requests).toEqual([]);
  });

  it('checks the certificate against tls-server-name', async () => {
    const identity = selfSigned('api', 'DNS:kubernetes');
    expect((await failureOf((await start({ identity })).cluster.identify())).kind).toBe('denied');
    await (await start({ identity, cluster: { 'tls-server-name': 'kubernetes' } })).cluster.identify();
  });

  it('skips verification if the kubeconfig says so', async () => {
    const { cluster } = await start({
      cluster: { 'certificate-authority-data': null, 'insecure-skip-tls-verify': true },
    });
    expect((await cluster.identify()).uid).toBe('cluster-uid');
  });
});

describe('failures', () => {
  it.each([
    [401, 'denied', 'api-denied'],
    [403, 'denied', 'api-denied'],
    [429, 'unreachable', 'api-unreachable'],
    [500, 'unreachable', 'api-unreachable'],
    [503, 'unreachable', 'api-unreachable'],
    [400, 'blocked', undefined],
    [422, 'blocked', undefined],
  ])("reports %i as %s, in the server's words and with no retry", async (code, kind, id) => {
    const { api, cluster } = await start();
    api.intercept = () => status(code, 'Reason', 'its own words');
    const error = await failureOf(cluster.nodes.list());
    expect(error).toMatchObject({ kind, message: `list nodes: the API answered ${code}: its own words` });
    expect([error.details.id, typeof error.details.remedy, api.requests.length]).toEqual([id, 'string', 1]);
  });

  it('reports a server that is down as unreachable', async () => {
    const { api, cluster } = await start();
    api.close();
    expect(await failureOf(cluster.identify())).toMatchObject({
      kind: 'unreachable',
      message: expect.stringContaining('ECONNREFUSED'),
    });
  });

  it.each([
    ['an answer that is cut off', 'cut off'],
    ['a login page', { code: 200, type: 'text/html', body: '<h1>Sign in</h1>' }],
    ['broken JSON', { code: 200, body: '{"items": [' }],
    ["another service's JSON", { code: 200, body: { ok: true } }],
    ['null', { code: 200, body: 'null' }],
  ] as const)('does not take %s for an empty cluster', async (_, reply) => {
    const { api, cluster } = await start();
    api.intercept = () => reply;
    expect((await failureOf(cluster.nodes.list())).kind).toBe('unreachable');
    expect((await failureOf(cluster.lease.read())).kind).toBe('unreachable');
  });

  it("does not take a load balancer's 404 for a missing object", async () => {
    const { api, cluster } = await start();
    api.intercept = () => ({ code: 404, type: 'text/plain', body: '404 page not found' });
    expect((await failureOf(cluster.lease.read())).message).toContain('page not found');
  });

  it.each([
    status(401, 'Unauthorized', `bad header Bearer ${TOKEN}`),
    { code: 502, type: 'text/plain', body: `upstream refused ${TOKEN}` },
    { code: 502, type: 'text/html', body: `<pre>Authorization: Bearer ${TOKEN}</pre>` },
    { code: 200, body: `{"echo": ${TOKEN}}` },
  ])('keeps the token out of errors when the server echoes it (%#)', async (reply) => {
    const { api, cluster } = await start();
    api.intercept = () => reply;
    expect(inspect(await failureOf(cluster.identify()), { depth: null })).not.toContain('hunter2');
  });
});

describe('lists', () => {
  const expired = status(410, 'Expired', 'The provided continue parameter is too old');

  it('pages by 500, and starts over when a page has expired', async () => {
    const { api, cluster } = await start();
    const names = Array.from({ length: 1001 }, (_, index) => putNode(api, `w${index}`).metadata.name);
    api.intercept = () => (api.requests.length === 2 ? expired : undefined);
    expect((await cluster.nodes.list()).map(({ name }) => name)).toEqual(names);
    expect(api.requests.map(({ query }) => query.continue)).toEqual([
      undefined,
      '500',
      undefined,
      '500',
      '1000',
    ]);
  });

  it('does not start over for ever', async () => {
    const { api, cluster } = await start();
    api.intercept = ({ query }) =>
      query.continue ? expired : { code: 200, body: { items: [], metadata: { continue: 'next' } } };
    expect((await failureOf(cluster.pods.list())).kind).toBe('unreachable');
    expect(api.requests).toHaveLength(8);
  });
});

describe('a pinned cluster', () => {
  const identify = '/api/v1/namespaces/kube-system';

  it('is checked at the first successful contact, and not again', async () => {
    const { api, cluster } = await start({ pinnedUid: 'cluster-uid' });
    api.intercept = () => (api.requests.length === 1 ? status(503, '', 'starting') : undefined);
    await failureOf(cluster.nodes.list());
    await cluster.nodes.list();
    await cluster.nodes.list();
    expect(api.requests.map(({ path }) => path)).toEqual([
      identify,
      identify,
      '/api/v1/nodes',
      '/api/v1/nodes',
    ]);
  });

  it('is asked nothing else if it is another cluster', async () => {
    const { api, cluster } = await start({ pinnedUid: 'pinned-uid' });
    const errors = await Promise.all([cluster.nodes.cordon('w1', 'u1'), cluster.identify()].map(failureOf));
    for (const error of errors) {
      expect(error).toMatchObject({
        kind: 'denied',
        message: expect.stringMatching(/cluster-uid.*pinned-uid/),
      });
    }
    expect(api.requests.map(({ path }) => path)).toEqual([identify, identify]);
  });
});

async function proxy(onConnect: (target: string, client: Socket) => void): Promise<string> {
  const server: Server = createServer().on('connect', (request, client: Socket) => {
    client.on('error', () => undefined);
    server.once('finished', () => client.destroy());
    onConnect(request.url ?? '', client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().emit('finished'));
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
