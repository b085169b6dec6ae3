// The ways to a node's services, against servers of the test's own. The lab has the real ones, and a real sshd.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer as createHttp2Server } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { connect, type Server } from 'node:net';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { BelayError } from '../../../src/domain/errors.ts';
import { componentsProblem } from '../../../src/domain/proof/proof.ts';
import { staticPods } from '../../../src/drivers/host/static-pods/static-pods.ts';
import { callCri, processOf, runningContainerIds } from '../../../src/drivers/host/cri/cri.ts';
import { bodyOf } from '../../../src/drivers/host/grpc.ts';
import { withLongerRetry } from '../../../src/drivers/host/longer-retry.ts';
import { passesProbe } from '../../../src/drivers/host/probe.ts';
import { localNode } from './local-node.ts';

const VERSION = Buffer.from(bodyOf(Buffer.from('\x1a\x052.1.9')), 'base64');

const forwards = async ({ socket, host, port }) => {
  const stream = socket ? connect(socket) : connect(port, host);
  return once(stream, 'connect').then(
    () => stream,
    () => undefined,
  );
};
const cannotOpen = async () => undefined;
const forbids = () => Promise.reject(new BelayError('denied', 'no', { id: 'ssh-forwarding-refused' }));

async function listening(server: Server, ...address: unknown[]) {
  await once(server.listen(...address), 'listening');
  onTestFinished(() => void server.close());
  return server;
}

const usingCurl = (folder) => `curl() { echo >>${folder}/curled; command curl "$@"; }`;

/** `answer` gives a message, a status, or nothing for silence. */
async function nodeWithRuntime(
  dial,
  answer: (method: string) => Buffer | [number, string] | undefined,
  more = '',
) {
  const node = await localNode((folder) => `CRI_SOCKET=${folder}/cri; ${usingCurl(folder)}\n${more}`, dial);
  const server = createHttp2Server().on('stream', (stream, headers) => {
    stream.on('error', () => undefined).resume();
    const given = answer(headers[':path'].split('/').at(-1));
    const fields = { ':status': 200, 'content-type': 'application/grpc' };
    if (Array.isArray(given)) {
      stream.once('end', () =>
        stream.respond({ ...fields, 'grpc-status': given[0], 'grpc-message': given[1] }, { endStream: true }),
      );
    } else if (given) {
      stream.respond(fields, { waitForTrailers: true });
      stream.once('wantTrailers', () => stream.sendTrailers({ 'grpc-status': 0 })).end(given);
    }
  });
  await listening(server, `${node.folder}/cri`);
  return { ...node, server, usedCurl: () => existsSync(`${node.folder}/curled`) };
}

const versionOf = (remote, timeoutMs?) => callCri(remote, 'RuntimeService/Version', {}, timeoutMs);

describe.each([
  ['forwards', forwards],
  ['cannot open the socket, as for a login with sudo', cannotOpen],
  ['forbids forwarding', forbids],
])('where sshd %s', (_, dial) => {
  it("the runtime's answer and its error both arrive, and curl runs only if it must", async () => {
    const { remote, usedCurl } = await nodeWithRuntime(dial, (method) =>
      method === 'Version' ? VERSION : [method === 'ContainerStatus' ? 5 : 14, 'not%20now'],
    );
    expect((await versionOf(remote)).response?.runtimeVersion).toBe('2.1.9');
    expect(await callCri(remote, 'ImageService/ListImages', {})).toEqual({ error: 'not now', code: 14 });
    expect(await processOf(remote, 'gone')).toBeUndefined();
    await expect(runningContainerIds(remote)).rejects.toMatchObject({ kind: 'unreachable' });
    expect(usedCurl()).toBe(dial !== forwards);
  });

  it('a silent runtime and a stopped one each give an error', async () => {
    const { remote, server } = await nodeWithRuntime(dial, () => undefined);
    expect(await versionOf(remote, 1000)).toEqual({ error: 'no answer in 1s' });
    server.close();
    expect((await versionOf(remote)).error).toContain('curl: (7)');
  });

  it('an API server that refuses anonymous requests is asked with admin.conf', async () => {
    const { folder, remote } = await localNode((folder) => `ADMIN_CONF=${folder}/admin.conf`, dial);
    const subject = ['-subj', '/CN=admin', '-keyout', `${folder}/key`, '-out', `${folder}/cert`];
    const ecKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
    execFileSync('openssl', ['req', '-x509', ...ecKey, ...subject], { stdio: 'ignore' });
    const [cert, key] = ['cert', 'key'].map((name) => readFileSync(`${folder}/${name}`));
    const tls = { cert, key, ca: cert, requestCert: true, rejectUnauthorized: false };
    const server = createHttpsServer(tls, ({ socket, url }, response) =>
      response.writeHead(socket.authorized ? Number(url.slice(1)) : 401).end(),
    );
    const address = `https://127.0.0.1:${(await listening(server, 0, '127.0.0.1')).address().port}`;

    await expect(passesProbe(remote, `${address}/200`)).rejects.toMatchObject({ kind: 'denied' });
    writeFileSync(
      `${folder}/admin.conf`,
      `users:\n- user:\n    client-certificate-data: ${cert.toString('base64')}\n    client-key: "${folder}/key"\n`,
    );
    expect(await passesProbe(remote, `${address}/200`)).toBe(true);
    expect(await passesProbe(remote, `${address}/500`)).toBe(false);
    server.close();
    expect(await passesProbe(remote, `${address}/200`)).toBe(false);
  });
});

it('a runtime that is late with one answer is asked again', async () => {
  let asked = 0;
  const { remote } = await nodeWithRuntime(
    forwards,
    () => (asked++ === 0 ? undefined : VERSION),
    'slowness() { echo 1; }',
  );
  expect((await versionOf(remote)).response?.runtimeVersion).toBe('2.1.9');
});

it('a long TMPDIR does not keep the worker from calling', async () => {
  const { folder, remote, usedCurl } = await nodeWithRuntime(forwards, () => VERSION);
  vi.stubEnv('TMPDIR', `${folder}/${'long'.repeat(30)}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect([(await versionOf(remote)).response?.runtimeVersion, usedCurl()]).toEqual(['2.1.9', false]);
});

it('a runtime that lists a component and will not describe it is a problem of the node, and no outage', async () => {
  const field = (tag: string, value: string) => tag + String.fromCharCode(value.length) + value;
  const label = (key: string, value: string) =>
    field('\x42', field('\n', `io.kubernetes.${key}.name`) + field('\x12', value));
  const container = field('\n', 'id') + label('container', 'etcd') + label('pod', 'etcd-a');
  const listed = Buffer.from(bodyOf(Buffer.from(field('\n', container))), 'base64');
  const manifest = '{spec: {containers: [{name: etcd, livenessProbe: {httpGet: {port: 1, path: /}}}]}}';
  const { remote } = await nodeWithRuntime(
    (endpoint) => (endpoint.socket ? forwards(endpoint) : cannotOpen()),
    (method) => (method === 'ListContainers' ? listed : [2, 'broken']),
    `read_manifests() { echo '${manifest}' | encoded etcd; }; http_call() { echo status=7; }`,
  );
  expect(componentsProblem(await staticPods(remote)())).toEqual({
    message: "the runtime does not describe etcd's container: broken",
  });
});

it('a link that is lost during a call says nothing of the runtime', async () => {
  const lost = new BelayError('unreachable', 'the link was silent');
  let stream;
  const dial = async (endpoint) => (stream = await forwards(endpoint));
  const { remote } = await nodeWithRuntime(dial, () => void stream.destroy(lost));
  await expect(versionOf(remote)).rejects.toBe(lost);
});

it('with no curl, a runtime that answers only on the node is not taken for stopped', async () => {
  const { remote } = await nodeWithRuntime(
    cannotOpen,
    () => VERSION,
    'have() { false; }; cri_answers() { :; }',
  );
  await expect(versionOf(remote)).rejects.toMatchObject({ details: { id: 'ssh-forwarding-refused' } });
});

it.each([
  ['an answer', VERSION, 'yes'],
  ['an error', [12, 'unknown service'], 'no'],
])("the guard's question tells %s apart with a curl that prints no status", async (_, answer, expected) => {
  const noStatus = `local_curl() { said=$(curl --silent "$@") && echo "$said" | grep -v grpc-status; }`;
  const { remote } = await nodeWithRuntime(cannotOpen, () => answer, noStatus);
  expect((await remote.call(['cri_answers_here'])).stdout).toContain(`answers=${expected}`);
});

it.each([
  [
    [1, 1],
    [3000, 15_000],
  ],
  [
    [4, 4],
    [3000, 60_000],
  ],
])('a silence on a node of slowness %j counts after waits of %j ms', async (readings, expected) => {
  const waits = [];
  const outcome = await withLongerRetry({ slowness: async () => readings.shift() }, async (silentForMs) => {
    waits.push(silentForMs);
    return { silentForMs };
  });
  expect([waits, outcome]).toEqual([expected, { silentForMs: expected[1] }]);
});

it('a silence does not count where the node slowed down meanwhile', async () => {
  const readings = [1, 3];
  await expect(
    withLongerRetry({ slowness: async () => readings.shift() }, async (silentForMs) => ({ silentForMs })),
  ).rejects.toMatchObject({ kind: 'unreachable' });
});
