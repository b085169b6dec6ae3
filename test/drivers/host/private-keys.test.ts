// The three calls that need a private key of the control plane, with the real shell, openssl and curl.
import { execFileSync } from 'node:child_process';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { connect } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { loadSettings } from '../../../src/config/settings.ts';
import { callEtcd } from '../../../src/drivers/host/etcd/calls.ts';
import { gatewayOver } from '../../../src/drivers/host/gateway.ts';
import { bodyOf } from '../../../src/drivers/host/grpc.ts';
import { passesProbe } from '../../../src/drivers/host/probe.ts';
import { base64 } from '../kubernetes/certificates.ts';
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
      `ADMIN_CONF=${folder}/admin.conf MANIFESTS=${folder}/manifests; export TMPDIR=${folder}/tmp\n${standIns}`,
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

  const hasKeyLeft = () =>
    printed.some((text) =>
      [text, ...text.split(/[=|\n]/).map((each) => String(Buffer.from(each, 'base64')))]
        .join()
        .includes('PRIVATE KEY'),
    );
  const logIn = (keysStayOnNodes?: boolean) =>
    gatewayOver('cp1', node.shell, keysStayOnNodes).readApiAccess(signal);
  return { ...node, read, serve, hasKeyLeft, logIn };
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

describe('with no kubeconfig', () => {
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

  it('each command of belay certs asks that keys stay on the nodes', () => {
    const purposes = ['certs', 'renewal', 'rotation', 'patch', 'saved'] as const;
    expect(purposes.filter((each) => loadSettings({}, each).access.keysStayOnNodes)).toEqual([
      'certs',
      'renewal',
      'rotation',
    ]);
  });
});
