// The three calls that need a private key of the control plane, with the real shell, openssl and curl.
import { execFileSync } from 'node:child_process';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { loadSettings } from '../../../src/config/settings.ts';
import { callEtcd } from '../../../src/drivers/host/etcd/calls.ts';
import { gatewayOver } from '../../../src/drivers/host/gateway.ts';
import { bodyOf } from '../../../src/drivers/host/grpc.ts';
import { passesProbe } from '../../../src/drivers/host/probe.ts';
import { connectThrough } from '../../../src/drivers/kubernetes/connect.ts';
import { Remote } from '../../../src/drivers/host/remote.ts';
import { base64, selfSigned } from '../kubernetes/certificates.ts';
import { localNode } from './local-node.ts';

const NO_CURL = 'have() { [ "$1" != curl ] && command -v "$1" >/dev/null; }';
const NO_OPENSSL = 'openssl() { return 127; }';
const SUBJECT = 'O=kubeadm:cluster-admins\nCN=kubernetes-admin';
const { signal } = new AbortController();

const MAKE_PKI = `mkdir manifests tmp
  new='openssl req -x509 -newkey rsa:2048 -nodes -days 365'
  $new -subj /CN=kubernetes -keyout ca.key -out ca.crt
  signed="$new -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE"
  $signed -subj /O=kubeadm:cluster-admins/CN=kubernetes-admin -keyout healthcheck-client.key -out healthcheck-client.crt
  $signed -subj /CN=server -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.crt`;

async function forwards({ host, port }) {
  const stream = connect(port, host);
  await once(stream, 'connect');
  return stream;
}

async function controlPlane(standIns = '') {
  const node = await localNode(
    (folder) =>
      `ADMIN_CONF=${folder}/admin.conf MANIFESTS=${folder}/manifests KUBERNETES=${folder} MEMORY=${folder}/tmp\n${standIns}`,
    forwards,
  );
  const { folder, printed } = node;
  execFileSync('sh', ['-ec', MAKE_PKI], { cwd: folder, stdio: 'ignore' });
  const read = (name: string) => readFileSync(`${folder}/${name}`, 'utf8');
  const user = {
    'client-certificate-data': base64(read('healthcheck-client.crt')),
    'client-key-data': base64(read('healthcheck-client.key')),
  };
  const clusters = [{ cluster: { 'certificate-authority-data': base64(read('ca.crt')) }, name: '2024' }];
  // With the users first, the first name in the file is not the cluster's.
  writeFileSync(
    `${folder}/admin.conf`,
    stringify({ users: [{ name: 'admin', user }], clusters }, { lineWidth: 0 }),
  );
  for (const [name, flag] of [
    ['kube-apiserver', 'client-ca-file'],
    ['etcd', 'trusted-ca-file'],
  ]) {
    const livenessProbe = { httpGet: { host: '127.0.0.1', port: 6443, path: '/livez', scheme: 'HTTPS' } };
    const containers = [{ name, command: [name, `--${flag}=${folder}/ca.crt`], livenessProbe }];
    writeFileSync(`${folder}/manifests/${name}.yaml`, stringify({ spec: { containers } }));
  }

  /** Serves both HTTP and gRPC, only to a client that the CA has signed. */
  async function serve() {
    const tls = { cert: read('server.crt'), key: read('server.key'), ca: read('ca.crt') };
    const server = createSecureServer(
      { ...tls, requestCert: true, rejectUnauthorized: false, allowHTTP1: true },
      (request, response) => {
        request.resume().once('end', () => {
          response.writeHead(request.socket.authorized ? 200 : 401, { 'content-type': 'application/grpc' });
          response.addTrailers({ 'grpc-status': '0' });
          response.end(Buffer.from(bodyOf(Buffer.from('\x12\x053.6.8')), 'base64'));
        });
      },
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return `https://127.0.0.1:${server.address().port}`;
  }

  const unwrapped = (text: string) => text.split(/[=|\s]/).map((each) => String(Buffer.from(each, 'base64')));
  const hasKeyLeft = () => {
    const files = printed.flatMap(unwrapped);
    return [...printed, ...files, ...files.flatMap(unwrapped)].join().includes('PRIVATE KEY');
  };
  const write = (name: string, text: string) => writeFileSync(`${folder}/${name}`, text);
  const logIn = (keysStayOnNodes?: boolean) =>
    gatewayOver('cp1', node.shell, keysStayOnNodes).readApiAccess(signal);
  return { ...node, read, write, serve, hasKeyLeft, logIn };
}

describe.each([
  ['with curl keeps its key', '', false],
  ['with no curl has to send its key', NO_CURL, true],
])('a node %s', (_, standIns, sendsKey) => {
  it('for a call to etcd', async () => {
    const { remote, serve, hasKeyLeft } = await controlPlane(standIns);
    const { response } = await callEtcd(remote, [await serve(), 'Maintenance/Status', {}]);
    expect([response?.version, hasKeyLeft()]).toEqual(['3.6.8', sendsKey]);
  });

  it('for a probe that refuses anonymous requests', async () => {
    const { remote, serve, hasKeyLeft } = await controlPlane(standIns);
    expect([await passesProbe(remote, `${await serve()}/readyz`), hasKeyLeft()]).toEqual([true, sendsKey]);
  });
});

it('belay certs refuses a node with no curl before any key has left it', async () => {
  const { shell, serve, hasKeyLeft } = await controlPlane(NO_CURL);
  const [remote, url] = [new Remote(shell, signal, { keysStayOnNodes: true }), await serve()];
  await expect(callEtcd(remote, [url, 'Maintenance/Status', {}])).rejects.toThrow('lacks curl');
  await expect(passesProbe(remote, url)).rejects.toThrow('lacks curl');
  expect(hasKeyLeft()).toBe(false);
});

it('a key that shares a PEM with a certificate stays on the node', async () => {
  const { remote, read, write, logIn, hasKeyLeft, printed } = await controlPlane();
  const both = base64(read('ca.key') + read('ca.crt'));
  write('admin.conf', read('admin.conf').replace(base64(read('ca.crt')), both));
  write('super-admin.conf', `users:\n- user:\n    client-certificate-data: "${both}"\r\n`);
  expect((await logIn(true)).ca).toBe(read('ca.crt'));
  await remote.call(['inspect_certificates']);
  expect(atob(/^kubeconfig=\d+\|(.*)\|.*super-admin/m.exec(printed.join('\n'))[1])).toContain(
    base64(read('ca.crt')),
  );
  expect(hasKeyLeft()).toBe(false);
});

describe('with no kubeconfig', () => {
  it.each([
    ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['with comments and blanks after its values', (text) => text.replace(/(-data: .*)/g, '$1  # new ')],
    ['with folded values', (text) => text.replace(/-data: /g, '-data: >-\n          ')],
    ['as JSON', (text) => JSON.stringify(parse(text), null, 2)],
    ['as JSON on one line', (text) => JSON.stringify(parse(text))],
    [
      'with a key in a file',
      (text) => text.replace(/client-key-data: .*/, 'client-key: healthcheck-client.key'),
    ],
  ])('admin.conf may be saved %s', async (_, saved) => {
    const { remote, read, write, serve, logIn } = await controlPlane();
    write('admin.conf', saved(read('admin.conf')));
    expect(await passesProbe(remote, await serve())).toBe(true);
    const { clusterName, ca, cert } = await logIn(true);
    expect([clusterName, ca, new X509Certificate(cert).subject]).toEqual(['2024', read('ca.crt'), SUBJECT]);
  });

  it.each(['ca.key', 'server.key'])(
    'an admin.conf with a token is refused with a remedy, with no %s',
    async (missing) => {
      const { folder, read, write, logIn } = await controlPlane();
      write('admin.conf', read('admin.conf').replace(/client-certificate-data.*\n.*/, 'token: abc'));
      rmSync(`${folder}/${missing}`);
      await expect(logIn()).rejects.toMatchObject({
        details: {
          remedy: expect.stringContaining('--kubeconfig'),
          seen: [expect.stringContaining('has no client-certificate')],
        },
      });
    },
  );

  it("the cluster's CA signs where the API server trusts a bundle that begins with another", async () => {
    const { read, write, logIn } = await controlPlane();
    write('bundle.crt', selfSigned('other').cert + read('ca.crt'));
    write(
      'manifests/kube-apiserver.yaml',
      read('manifests/kube-apiserver.yaml').replace('ca.crt', 'bundle.crt'),
    );
    expect(new X509Certificate((await logIn(true)).cert).issuer).toBe('CN=kubernetes');
  });

  it("the node signs the Temporal worker's own key, as the administrator and for one day", async () => {
    const { folder, read, logIn, hasKeyLeft } = await controlPlane();
    const { cert, key, ...server } = await logIn();
    expect(server).toEqual({ clusterName: '2024', ca: read('ca.crt'), host: '127.0.0.1', port: 6443 });

    const certificate = new X509Certificate(cert);
    expect(certificate).toMatchObject({ subject: SUBJECT, ca: false, keyUsage: ['1.3.6.1.5.5.7.3.2'] });
    expect(Date.parse(certificate.validTo) - Date.parse(certificate.validFrom)).toBeLessThan(86_402_000);
    expect(certificate.verify(new X509Certificate(server.ca).publicKey)).toBe(true);
    expect(certificate.checkPrivateKey(createPrivateKey(key))).toBe(true);
    expect([hasKeyLeft(), readdirSync(`${folder}/tmp`)]).toEqual([false, []]);
  });

  describe.each([
    ['an external CA', '', 'ca.key'],
    ['no openssl', NO_OPENSSL, 'server.key'],
  ])('a node with %s', (_, standIns, missing) => {
    it('is refused by belay certs, and gives admin.conf to the other commands', async () => {
      const { folder, read, logIn, hasKeyLeft } = await controlPlane(standIns);
      rmSync(`${folder}/${missing}`);
      await expect(logIn(true)).rejects.toMatchObject({
        kind: 'denied',
        details: { remedy: expect.stringContaining('--kubeconfig') },
      });
      expect(hasKeyLeft()).toBe(false);
      expect((await logIn()).key).toBe(read('healthcheck-client.key'));
    });
  });

  it('one connection follows a rotation of the CA, with no new login until the old CA is dropped', async () => {
    const { folder, remote, shell, read, write } = await controlPlane();
    await remote.call(['create_rotation', `${folder}/ca.crt`, 'RSA', 'rsa_keygen_bits:2048']);
    const server = createServer({ requestCert: true }, (_, response) =>
      response
        .writeHead(200, { connection: 'close', 'content-type': 'application/json' })
        .end(JSON.stringify({ metadata: { name: 'kube-system', resourceVersion: '1', uid: 'uid' } })),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const connect = () => forwards({ host: '127.0.0.1', port: server.address().port });
    const connection = connectThrough([gatewayOver('cp1', { ...shell, connect }, true)]);
    onTestFinished(() => (connection.close(), void server.close()));

    async function enterStage(trusted: string[], chain = '') {
      const [ca, own] = [
        trusted.map((name) => read(`belay-rotation/${name}.crt`)).join(''),
        `belay-rotation/${trusted[0]}`,
      ];
      write('ca.crt', ca);
      write('ca.key', read(`${own}.key`));
      write('admin.conf', read('admin.conf').replace(/(?<=authority-data: ).*/, base64(ca)));
      const sign = `req -x509 -key server.key -CA ${own}.crt -CAkey ${own}.key -subj /CN=kubernetes.default.svc`;
      const cert = execFileSync('openssl', sign.split(' '), { cwd: folder }) + chain;
      server.setSecureContext({ cert, key: read('server.key'), ca });
    }
    const ask = () =>
      connection
        .cluster(signal)
        .identify()
        .then(({ uid }) => uid, String);
    await enterStage(['old']);
    expect(await ask()).toBe('uid');
    await enterStage(['new', 'old'], read('belay-rotation/new.cross.crt'));
    expect(await ask()).toBe('uid');
    await enterStage(['new']);
    expect([await ask(), await ask()]).toEqual([expect.stringContaining('TLS'), 'uid']);
  });

  it('each command of belay certs asks that keys stay on the nodes', () => {
    const purposes = ['certs', 'renewal', 'rotation', 'patch', 'saved'] as const;
    expect(purposes.filter((each) => loadSettings({}, each).access.keysStayOnNodes)).toEqual([
      'certs',
      'renewal',
      'rotation',
    ]);
  });
});
