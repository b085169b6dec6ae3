import { readFileSync, writeFileSync } from 'node:fs';
import { inspect } from 'node:util';

import { describe, expect, it } from 'vitest';

import { base64, selfSigned } from './certificates.ts';
import { type Json, status } from './fake-api.ts';
import { failureOf, scratchFile, start, TOKEN } from './harness.ts';

describe("a kubeconfig's user", () => {
  it('presents a client certificate', async () => {
    const { cert, key } = selfSigned('admin');
    const { api, cluster } = await start({
      user: { 'client-certificate-data': base64(cert), 'client-key': scratchFile('admin.key', key) },
    });
    await cluster.identify();
    expect(api.requests[0]?.client).toBe('admin');
  });

  it.each([
    [{ token: TOKEN }, { authorization: `Bearer ${TOKEN}` }],
    [{ username: 'a', password: 'b' }, { authorization: `Basic ${base64('a:b')}` }],
    [{ 'auth-provider': { name: 'oidc', config: { 'id-token': 'jwt' } } }, { authorization: 'Bearer jwt' }],
    [
      { as: 'jo', 'as-groups': ['ops', 'dev'] },
      { 'impersonate-user': 'jo', 'impersonate-group': 'ops, dev' },
    ],
  ])('turns %j into headers', async (user, headers) => {
    const { api, cluster } = await start({ user });
    await cluster.identify();
    expect(api.requests[0]?.headers).toMatchObject(headers);
  });

  it('follows a token file as it rotates', async () => {
    const tokenFile = scratchFile('token', 'first\n');
    const { api, cluster } = await start({ user: { tokenFile } });
    await cluster.identify();
    writeFileSync(tokenFile, 'second\n');
    await cluster.identify();
    expect(api.requests.map(({ headers }) => headers.authorization)).toEqual([
      'Bearer first',
      'Bearer second',
    ]);
  });
});

describe('an exec plugin', () => {
  it('runs once for all callers, and again after a 401', async () => {
    const runs = scratchFile('runs', '');
    const user = plugin(`echo "$KUBERNETES_EXEC_INFO" >>"$RUNS"; echo '{"status":{"token":"t"}}'`, {
      RUNS: runs,
    });
    const { api, cluster } = await start({ user });
    const infos = (): string[] => readFileSync(runs, 'utf8').trim().split('\n');

    await Promise.all([cluster.identify(), cluster.identify()]);
    api.intercept = () => status(401, 'Unauthorized', 'Unauthorized');
    await failureOf(cluster.identify());
    expect(infos().map((info) => JSON.parse(info).spec)).toEqual([{ interactive: false }]);

    await failureOf(cluster.identify());
    expect(infos()).toHaveLength(2);
  });

  it('gets a new connection when its certificate rotates, and only then', async () => {
    const expiredGrant = (name: string): string => {
      const { cert: clientCertificateData, key: clientKeyData } = selfSigned(name);
      const expirationTimestamp = '2020-01-01T00:00:00Z';
      return JSON.stringify({ status: { clientCertificateData, clientKeyData, expirationTimestamp } });
    };
    const grant = scratchFile('grant', expiredGrant('first'));
    const { api, cluster } = await start({ user: plugin('cat "$GRANT"', { GRANT: grant }) });
    await cluster.identify();
    await cluster.identify();
    writeFileSync(grant, expiredGrant('second'));
    await cluster.identify();
    expect(api.requests.map(({ client }) => client)).toEqual(['first', 'first', 'second']);
    expect(api.connections).toBe(2);
  });

  it('is stopped when it hangs', async () => {
    const { cluster } = await start({ user: plugin('exec sleep 60'), timeouts: { pluginMs: 100 } });
    expect((await failureOf(cluster.identify())).message).toContain('plugin sh gave no answer');
  });

  it('does not hold up a caller that aborts', async () => {
    const { connection } = await start({ user: plugin('exec sleep 60') });
    const [caller, reason] = [new AbortController(), new Error('cancelled')];
    const call = connection.cluster(caller.signal).identify();
    setImmediate(() => caller.abort(reason));
    await expect(call).rejects.toBe(reason);
  });

  it.each([
    [plugin(`echo ${TOKEN}; echo ${TOKEN} >&2; exit 3`), 'exited with status 3'],
    [plugin(`echo ${TOKEN}`), 'printed no valid ExecCredential'],
    [{ exec: { apiVersion: 'v1', command: './absent', args: [TOKEN] } }, 'is not installed'],
  ])('fails with a cause, and none of its output or arguments (%#)', async (user, cause) => {
    const error = await failureOf((await start({ user })).cluster.identify());
    expect(error).toMatchObject({ kind: 'denied', message: expect.stringContaining(cause) });
    expect(inspect(error)).not.toContain(TOKEN);
  });
});

function plugin(script: string, variables: Record<string, string> = {}): Json {
  const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
  return {
    exec: { apiVersion: 'client.authentication.k8s.io/v1', command: 'sh', args: ['-c', script], env },
  };
}
