import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inspect } from 'node:util';

import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { stringify } from 'yaml';

import { loadTarget } from '../../../src/drivers/kubernetes/kubeconfig/load.ts';
import { base64, selfSigned } from './certificates.ts';
import type { Json } from './fake-api.ts';
import { failureOf, kubeconfigOf, scratchFile, SERVER, TOKEN } from './harness.ts';

const server = 'https://127.0.0.1:1';
const textOf = (name: string, cluster: Json = {}, user: Json = { token: TOKEN }): string =>
  stringify(kubeconfigOf(name, { server, ...cluster }, user));
const fileOf = (...fields: Parameters<typeof textOf>): string => scratchFile('config', textOf(...fields));

beforeEach(() => {
  vi.stubEnv('HOME', dirname(scratchFile('empty', '')));
  vi.stubEnv('KUBECONFIG', undefined);
  vi.stubEnv('KUBERNETES_SERVICE_HOST', undefined);
});
afterEach(() => vi.unstubAllEnvs());

describe('finding a kubeconfig', () => {
  it('prefers the given one to KUBECONFIG, and that to ~/.kube/config', () => {
    vi.stubEnv('HOME', join(scratchFile('.kube/config', textOf('home')), '../..'));
    expect(loadTarget({}).clusterName).toBe('home');
    vi.stubEnv('KUBECONFIG', fileOf('variable'));
    expect(loadTarget({}).clusterName).toBe('variable');
    expect(loadTarget({ kubeconfig: fileOf('given') }).clusterName).toBe('given');
  });

  it('guesses no server when there is none', async () => {
    expect(await failureOf(() => loadTarget({}))).toMatchObject({
      kind: 'bad-input',
      message: expect.stringContaining('no kubeconfig is given'),
    });
  });

  it('does not fall back from a file that is missing', async () => {
    vi.stubEnv('KUBECONFIG', fileOf('variable'));
    const kubeconfig = `${scratchFile('config', '')}.absent`;
    expect((await failureOf(() => loadTarget({ kubeconfig }))).message).toContain('absent: no such file');
  });

  it('merges a list as kubectl does: the first wins, and a missing file is passed over', () => {
    const [a, b] = [fileOf('a', {}, { token: 'first' }), fileOf('b', {}, { token: 'second' })];
    const kubeconfig = [`${a}.absent`, scratchFile('empty', ''), a, '', b].join(':');
    expect(loadTarget({ kubeconfig }).context).toBe('admin@a');
    expect(loadTarget({ kubeconfig, context: 'admin@b' })).toMatchObject({
      clusterName: 'b',
      user: { authorization: 'Bearer first' },
    });
  });

  it('lists the contexts when the one asked for is unknown', async () => {
    expect(await failureOf(() => loadTarget({ kubeconfig: fileOf('a'), context: 'prod' }))).toMatchObject({
      kind: 'bad-input',
      message: expect.stringContaining('no context prod'),
      details: { remedy: expect.stringContaining('admin@a') },
    });
  });
});

describe('reading a kubeconfig', () => {
  it('resolves paths from the file that holds them', () => {
    const path = fileOf('a', { 'certificate-authority': 'ca.crt' }, { tokenFile: 'token' });
    writeFileSync(join(dirname(path), 'ca.crt'), SERVER.cert);
    expect(loadTarget({ kubeconfig: `${scratchFile('empty', '')}:${path}` })).toMatchObject({
      ca: SERVER.cert,
      user: { tokenFile: join(dirname(path), 'token') },
    });
  });

  it('sends no credentials over plain HTTP', () => {
    expect(loadTarget({ kubeconfig: fileOf('a', { server: 'http://127.0.0.1:1' }) }).user).toEqual({});
  });

  it("drops a password from the server's URL", () => {
    const kubeconfig = fileOf('a', { server: 'https://jo:hunter2@127.0.0.1:1/k8s/c-1/' });
    expect(loadTarget({ kubeconfig }).server).toBe('https://127.0.0.1:1/k8s/c-1');
  });

  it.each([
    ['a byte order mark and CRLF', `\ufeff${textOf('a').replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${textOf('a')}`, 'utf16le')],
    ['document markers', `---\n${textOf('a')}---\n`],
    ['JSON', JSON.stringify(kubeconfigOf('a', { server }, { token: TOKEN }), null, '\t')],
    ['empty fields', textOf('a', { 'proxy-url': '', extensions: null })],
  ])('reads %s like a clean file', (_, content) => {
    expect(loadTarget({ kubeconfig: scratchFile('config', content) })).toEqual(
      loadTarget({ kubeconfig: fileOf('a') }),
    );
  });

  const { key } = selfSigned('other');
  it.each([
    [`users:\n- user: {token: "${TOKEN}\n`, 'is not valid YAML'],
    [`users:\n\t- ${TOKEN}\n`, 'line 2 is indented with a tab'],
    [`${TOKEN}: 1\n${TOKEN}: 2\n`, 'line 2 repeats a key'],
    [`a: 1\n---\nb: ${TOKEN}\n`, 'second YAML document'],
    [`token: *${TOKEN}\n`, 'aliases'],
    [TOKEN, 'not a kubeconfig'],
    ['', 'defines no context'],
    [textOf('a').replace('user: admin', `user: ${TOKEN}`), 'names a user that is not defined'],
    [textOf('a', { server: TOKEN }), 'cluster.server'],
    [textOf('a', { 'proxy-url': `ftp://jo:${TOKEN}@127.0.0.1` }), 'cluster.proxy-url'],
    [textOf('a', { 'certificate-authority-data': TOKEN }), 'not a PEM certificate'],
    [
      textOf('a', { 'certificate-authority-data': base64(SERVER.cert), 'insecure-skip-tls-verify': true }),
      'both a certificate authority and insecure-skip-tls-verify',
    ],
    [textOf('a', {}, { token: `${TOKEN}\nmore` }), 'user.token'],
    [textOf('a', {}, { 'client-key': TOKEN }), 'client-key names: no such file'],
    [
      textOf('a', {}, { 'client-certificate-data': base64(SERVER.cert), 'client-key-data': base64(key) }),
      'not a matching pair',
    ],
  ])('refuses a broken file without quoting it (%#)', async (content, cause) => {
    const error = await failureOf(() => loadTarget({ kubeconfig: scratchFile('config', content) }));
    expect(error).toMatchObject({ kind: 'bad-input', message: expect.stringContaining(cause) });
    expect(inspect(error)).not.toContain(TOKEN);
  });
});
