import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { integrationsOf } from '../../../src/drivers/integrations/integrations.ts';
import { written } from '../../config/inventory/support.ts';
import { endpoint } from '../../support/endpoint.ts';

/** A secret is its variable's name here. */
const integrations = integrationsOf(
  { readSecret: ({ variable }) => variable, secrets: [{ variable: 'hunter2' }], variables: { A: 'a' } },
  new AbortController().signal,
);
const run = (script: string, fields = {}) =>
  integrations.run({ script, variables: {}, timeoutMs: 30_000, secrets: [], ...fields });
const isAlive = (pid: string) =>
  existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));

it('a script gets its variables as text, runs in its folder, and stops at its first failure', async () => {
  const folder = dirname(written(''));
  const outcome = await run('echo "$A $B"; ls >&2\nfalse\necho on', { folder, variables: { B: '$(id); *' } });
  expect(outcome).toEqual({ state: 'failed', output: ['a $(id); *', 'hosts'] });
});

it('one whose folder is gone does not run', async () => {
  const file = written('');
  const folder = `${dirname(file)}/moved`;
  await expect(run(`echo ran >${file}`, { folder })).rejects.toMatchObject({
    kind: 'blocked',
    message: `the Temporal worker has no folder ${folder} to run the command in (ENOENT)`,
  });
  expect(readFileSync(file, 'utf8')).toBe('');
});

it('its output holds no secret or key, and only the end of a flood', async () => {
  const key = 'echo -----BEGIN PRIVATE KEY-----; echo AAAA; echo -----END PRIVATE KEY-----';
  const { state, output } = await run(`seq 300000; echo hunter2 token; ${key}`, {
    secrets: [{ variable: 'token' }],
  });
  expect([state, ...output.slice(-3)]).toEqual([
    'succeeded',
    '300000',
    '[redacted] [redacted]',
    '[redacted]',
  ]);
  expect(output.length).toBeLessThan(20_000);
});

it.each([
  ['its deadline', 'wait', 'timed-out'],
  ['its own end', 'true', 'succeeded'],
])('all that it started ends at %s', async (_, last, state) => {
  const outcome = await run(`sleep 600 & echo $!; ${last}`, { timeoutMs: 2000 });
  expect(outcome).toEqual({ state, output: [expect.stringMatching(/^\d+$/)] });
  await expect.poll(() => isAlive(outcome.output[0])).toBe(false);
});

it('and when the worker is killed, along with its kubeconfig', async () => {
  const file = written('');
  const program = `import { integrationsOf } from '${new URL('../../../src/drivers/integrations/integrations.ts', import.meta.url)}';
    const script = 'echo $KUBECONFIG >${file}.path; echo $$ >${file}; exec sleep 600';
    integrationsOf({ secrets: [] }, new AbortController().signal).run({ script, timeoutMs: 600000, secrets: [] });`;
  const worker = spawn(process.execPath, ['--import=tsx', '--input-type=module', '--eval', program]);
  const pid = () => readFileSync(file, 'utf8').trim();
  await expect.poll(pid, { timeout: 40_000 }).not.toBe('');
  const kubeconfig = readFileSync(`${file}.path`, 'utf8').trim();
  expect([isAlive(pid()), existsSync(kubeconfig)]).toEqual([true, true]);
  worker.kill('SIGKILL');
  await once(worker, 'exit');
  await expect.poll(() => isAlive(pid()), { timeout: 10_000 }).toBe(false);
  expect(existsSync(kubeconfig)).toBe(false);
});

it('a request bears its token, does not give it back, and follows no redirect', async () => {
  const { url, requests } = await endpoint({
    status: 302,
    headers: { location: '/login' },
    body: 'bad token s3cret',
  });
  expect(await integrations.get(url, { variable: 's3cret' })).toEqual({
    status: 302,
    body: 'bad token [redacted]',
  });
  expect(requests).toEqual([{ url: '/', authorization: 'Bearer s3cret', body: '' }]);
});

it('a token goes over plain HTTP only to loopback, and never by a proxy', async () => {
  const [proxy, local] = [await endpoint(), await endpoint()];
  vi.stubEnv('http_proxy', proxy.url);
  vi.stubEnv('no_proxy', '');
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(integrations.get('http://health.invalid/ready', { variable: 's3cret' })).rejects.toThrow(
    "a gate's token would go to http://health.invalid over plain HTTP",
  );
  await integrations.get(local.url, { variable: 's3cret' });
  expect([proxy.requests.length, local.requests.length]).toEqual([0, 1]);
  await integrations.get('http://health.invalid/ready');
  expect(proxy.requests).toMatchObject([{ url: 'http://health.invalid/ready', authorization: undefined }]);
});

it("a webhook's URL is in no error", async () => {
  const { url } = await endpoint();
  const error = await integrations
    .post({ variable: `${url.replace('http', 'https')}/s3cret` }, {})
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ kind: 'blocked', message: expect.stringMatching(/^no answer \(\w+\)$/) });
});
