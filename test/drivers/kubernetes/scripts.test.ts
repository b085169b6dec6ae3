// Hooks and gate commands, with the kubectl on PATH.
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { integrationsOf } from '../../../src/drivers/integrations/integrations.ts';
import { connectThrough } from '../../../src/drivers/kubernetes/connect.ts';
import { connectDrivers } from '../../../src/worker/wiring.ts';
import { isInstalled } from '../../input/support/files.ts';
import { base64, selfSigned } from './certificates.ts';
import { FakeApi } from './fake-api.ts';
import { kubeconfigOf, scratchFile, SERVER } from './harness.ts';

const ADMIN = selfSigned('kubernetes-admin');
const ASK = 'kubectl get --raw /api/v1/namespaces/kube-system';
const signal = new AbortController().signal;
const run = (integrations, script: string) =>
  integrations.run({ script, variables: {}, timeoutMs: 60_000, secrets: [] });

async function serving(identity = SERVER) {
  const api = new FakeApi(identity);
  const server = await api.listen();
  onTestFinished(() => api.close());
  return { api, server, cluster: { server, 'certificate-authority-data': base64(identity.cert) } };
}

/** The cluster that the user's own kubeconfig leads to. */
let other: Awaited<ReturnType<typeof serving>>;
beforeEach(async () => {
  other = await serving();
  const usual = scratchFile(
    '.kube/config',
    stringify(kubeconfigOf('other', other.cluster, { token: 'other' })),
  );
  vi.stubEnv('HOME', join(usual, '../..'));
  vi.stubEnv('BELAY_HOME', join(usual, '../../state'));
  vi.stubEnv('KUBECONFIG', undefined);
});
afterEach(() => vi.unstubAllEnvs());

describe.runIf(isInstalled('kubectl'))(
  'with a kubeconfig whose current context is another cluster, a script',
  () => {
    async function ours(user: object, files: Record<string, string> = {}) {
      const { api, server } = await serving();
      const config = kubeconfigOf('ours', { server, 'certificate-authority': 'ca.crt' }, user);
      config.contexts[0].context.namespace = 'storage';
      const file = scratchFile('config', stringify({ ...config, 'current-context': 'admin@other' }));
      for (const [name, text] of Object.entries({ 'ca.crt': SERVER.cert, ...files }))
        writeFileSync(join(dirname(file), name), text, { mode: 0o700 });
      const kubeconfig = `${file}:${process.env.HOME}/.kube/config`;
      const drivers = await connectDrivers({ kubeconfig, context: 'admin@ours' });
      onTestFinished(() => drivers.close());
      return { api, integrations: drivers.open(signal).integrations };
    }
    const grant = { apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential' };
    const bearing = { headers: { authorization: 'Bearer s3cret' } };

    it.each([
      ['a token', { token: 's3cret' }, {}, bearing],
      ['a token file', { tokenFile: 'token' }, { token: 's3cret' }, bearing],
      ['an OIDC token', { 'auth-provider': { name: 'oidc', config: { 'id-token': 's3cret' } } }, {}, bearing],
      [
        'a plugin',
        { exec: { apiVersion: grant.apiVersion, command: './login' } },
        { login: `#!/bin/sh\necho '${JSON.stringify({ ...grant, status: { token: 's3cret' } })}'` },
        bearing,
      ],
      [
        'a certificate, as another user',
        { 'client-certificate': 'crt', 'client-key': 'key', as: 'viewer' },
        { crt: ADMIN.cert, key: ADMIN.key },
        { client: 'kubernetes-admin', headers: { 'impersonate-user': 'viewer' } },
      ],
    ])("reaches the upgrade's cluster with %s", async (_, user, files, seen) => {
      const { api, integrations } = await ours(user, files);
      expect(await run(integrations, `${ASK} >/dev/null`)).toMatchObject({ state: 'succeeded' });
      expect(api.requests.at(-1)).toMatchObject({ path: '/api/v1/namespaces/kube-system', ...seen });
      expect(other.api.requests).toEqual([]);
    });

    it('has that one context with its namespace, in a private file that is gone afterwards', async () => {
      const { integrations } = await ours({ token: 's3cret' });
      vi.stubEnv('HELM_KUBEAPISERVER', other.server);
      const { output } = await run(
        integrations,
        `echo "$KUBECONFIG"; stat -c %a "$KUBECONFIG" "\${KUBECONFIG%/*}"; echo "$BELAY_CONTEXT" "\${HELM_KUBEAPISERVER-unset}"
      kubectl config view --raw -o jsonpath='{.contexts[*].name} {..namespace} {..token}'`,
      );
      expect(output.slice(1)).toEqual(['600', '700', 'admin@ours unset', 'admin@ours storage [redacted]']);
      expect(existsSync(dirname(output[0]))).toBe(false);
    });
  },
);

describe.runIf(isInstalled('kubectl'))('with an inventory and no kubeconfig, a script', () => {
  async function throughSsh() {
    const identity = selfSigned('api', 'DNS:kubernetes.default.svc');
    const machines = [await serving(identity), await serving(identity)];
    const connection = connectThrough(
      machines.map(({ server }, place) => ({
        name: `cp${place + 1}`,
        readApiAccess: async () => ({
          ...ADMIN,
          ca: identity.cert,
          clusterName: 'ours',
          host: '127.0.0.1',
          port: Number(new URL(server).port),
        }),
        async connect(host, port) {
          const socket = connect(port, host);
          await once(socket, 'connect');
          return socket;
        },
      })),
    );
    onTestFinished(() => connection.close());
    const integrations = integrationsOf({ secrets: [], accessForScript: connection.accessForScript }, signal);
    return { apis: machines.map(({ api }) => api), integrations };
  }
  const clientsOf = ({ requests }: FakeApi) =>
    requests.filter(({ path }) => path.endsWith('kube-system')).map(({ client }) => client);

  it("reaches whichever API server answers, as the administrator, and never the user's own cluster", async () => {
    const { apis, integrations } = await throughSsh();
    expect((await run(integrations, ASK)).output.at(-1)).toContain('cluster-uid');
    apis[0].close();
    expect((await run(integrations, ASK)).output.at(-1)).toContain('cluster-uid');
    expect(apis.map(clientsOf)).toEqual([['kubernetes-admin'], ['kubernetes-admin']]);
    expect(other.api.requests).toEqual([]);
  });

  it('does so by a port that asks for a password, and is closed afterwards', async () => {
    const { apis, integrations } = await throughSsh();
    const { state, output } = await run(
      integrations,
      `grep -o '127.0.0.1:[0-9]*' "$KUBECONFIG"; sed -i 's/belay:[0-9a-f]*@//' "$KUBECONFIG"; ${ASK}`,
    );
    expect([state, output.at(-1)]).toEqual([
      'failed',
      expect.stringContaining('Proxy Authentication Required'),
    ]);
    expect(apis.flatMap(({ requests }) => requests)).toEqual([]);
    const [error] = await once(connect(Number(output[0].split(':')[1]), '127.0.0.1'), 'error');
    expect(error.code).toBe('ECONNREFUSED');
  });
});
