import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, it } from 'vitest';
import { outsideOf } from '../../src/drivers/outside/outside.ts';
import { written } from '../config/inventory/support.ts';
import { endpoint } from '../support/endpoint.ts';

/** A secret is its variable's name here. */
const outside = outsideOf(
  { readSecret: ({ variable }) => variable, secrets: [{ variable: 'hunter2' }], variables: { A: 'a' } },
  new AbortController().signal,
);
const run = (script: string, fields = {}) =>
  outside.run({ script, variables: {}, timeoutMs: 30_000, secrets: [], ...fields });
const isAlive = (pid: string) =>
  existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));

it('a script gets its variables as text, runs in its folder, and stops at its first failure', async () => {
  const folder = dirname(written(''));
  const outcome = await run('echo "$A $B"; ls >&2\nfalse\necho on', { folder, variables: { B: '$(id); *' } });
  expect(outcome).toEqual({ state: 'failed', output: ['a $(id); *', 'hosts'] });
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

it('and when the worker is killed', async () => {
  const file = written('');
  const program = `import { runScript } from '${new URL('../../src/drivers/outside/script.ts', import.meta.url)}';
    runScript({ script: 'echo $$ >${file}; exec sleep 600', timeoutMs: 600000 }, [], new AbortController().signal);`;
  const worker = spawn(process.execPath, ['--import=tsx', '--input-type=module', '--eval', program]);
  const pid = () => readFileSync(file, 'utf8').trim();
  await expect.poll(pid, { timeout: 40_000 }).not.toBe('');
  expect(isAlive(pid())).toBe(true);
  worker.kill('SIGKILL');
  await once(worker, 'exit');
  await expect.poll(() => isAlive(pid()), { timeout: 10_000 }).toBe(false);
});

it('a request bears its token, does not give it back, and follows no redirect', async () => {
  const { url, requests } = await endpoint({
    status: 302,
    headers: { location: '/login' },
    body: 'bad token s3cret',
  });
  expect(await outside.get(url, { variable: 's3cret' })).toEqual({
    status: 302,
    body: 'bad token [redacted]',
  });
  expect(requests).toEqual([{ url: '/', authorization: 'Bearer s3cret', body: '' }]);
});

it("a webhook's URL is in no error", async () => {
  const { url } = await endpoint();
  const error = await outside
    .post({ variable: `${url.replace('http', 'https')}/s3cret` }, {})
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ kind: 'blocked', message: expect.stringMatching(/^no answer \(\w+\)$/) });
});
