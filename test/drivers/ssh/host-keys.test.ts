import { createHash, createHmac } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { HostKeys, type UnknownHostKey } from '../../../src/drivers/ssh/host-keys.ts';
import { findKnownKeys, KnownHostsFile } from '../../../src/drivers/ssh/known-hosts.ts';
import { bytesOf, newKey } from './keys.ts';
import { failureOf, NODE, TestNode } from './test-node.ts';

vi.mock('node:crypto', async (original) => {
  const crypto = await original<typeof import('node:crypto')>();
  return { ...crypto, createHmac: vi.fn(crypto.createHmac) };
});

function hashed(host: string): string {
  const salt = Buffer.alloc(20, 7);
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(host).digest('base64')}`;
}

describe('known_hosts', () => {
  const key = newKey().public;
  const trusted = (text: string, port = 22): Buffer[] =>
    findKnownKeys(
      [new KnownHostsFile('f', text)],
      { name: 'w1', address: '10.0.0.5', port },
      'all',
    ).trusted.map((entry) => entry.key);

  it.each([
    ['the address', `10.0.0.5 ${key}`],
    ['the name, in any case', `W1 ${key}`],
    ['a list', `other,10.0.0.5 ${key}`],
    ['a star', `10.0.* ${key}`],
    ['a question mark', `10.0.0.? ${key}`],
    ['a negation of another host', `10.*,!10.0.0.6 ${key}`],
    ['a hashed address', `${hashed('10.0.0.5')} ${key}`],
    ['a hashed name', `${hashed('w1')} ${key}`],
    ['tabs and comments', `# nodes\n\n  w1\t${key} added by hand\n`],
    ['a byte order mark and CRLF', `\uFEFFw1 ${key}\r\n`],
    ['lines that make no sense', `w1\nw1 ssh-rsa !!\n|1|x ${key}\n(*[ ${key}\nw1 ${key}`],
  ])('finds a key by %s', (_, text) => {
    expect(trusted(text)).toEqual([bytesOf(key)]);
  });

  it.each([
    ['a longer address', `10.0.0.50 ${key}`],
    ['a dot as a wildcard', `1..0.0.* ${key}`],
    ['a negated address', `*,!10.0.0.5 ${key}`],
    ['a negation alone', `!other ${key}`],
    ['another port', `[10.0.0.5]:2222 ${key}`],
    ["another host's hash", `${hashed('10.0.0.6')} ${key}`],
    ['a comment', `#other,10.0.0.5 ${key}`],
    ['a marker', `@revoked w1 ${key}\n@cert-authority w1 ${key}\n@future w1 ${key}`],
  ])('trusts no key for %s', (_, text) => {
    expect(trusted(text)).toEqual([]);
  });

  it('needs the port where it is not 22', () => {
    expect(trusted(`[10.0.0.5]:2222 ${key}\n${hashed('[10.0.0.5]:2222')} ${key}`, 2222)).toHaveLength(2);
    expect(trusted(`10.0.0.5 ${key}`, 2222)).toEqual([]);
  });
});

describe('a host key', () => {
  it('is refused when unknown, before any login, and counts as soon as it is added', async () => {
    const node = await TestNode.start();
    node.write('known_hosts', '# a last line with no newline');
    const run = node.runner({}, { rememberRefusalMs: 0 });
    const error = (await failureOf(run(['cat']))) as UnknownHostKey;

    const digest = createHash('sha256').update(bytesOf(node.hostKeys[0]!.public)).digest('base64');
    expect(error).toMatchObject({ kind: 'denied', details: { id: 'ssh-host-key-unknown' } });
    expect(error.message).toContain(`SHA256:${digest.replace('=', '')})`);
    expect(node.offeredKeys).toEqual([]);

    new HostKeys(node.knownHostsFile).add([error.shown]);
    expect(await run(['cat'])).toMatchObject({ exitCode: 0 });
  });

  it("is refused when it is not the address's, even if it is the name's", async () => {
    const node = await TestNode.start();
    node.write('known_hosts', node.entry(node.hostKeys[0]!, NODE.name) + node.entry(newKey()));
    const error = await failureOf(node.runner()(['cat']));
    expect(error).toMatchObject({ kind: 'denied', details: { id: 'ssh-host-key-changed' } });
    expect(error.message).toContain(`${node.knownHostsFile}:2`);
    expect(error.details.remedy).toContain(`ssh-keygen -R '[127.0.0.1]:${node.port}'`);
    expect(node.offeredKeys).toEqual([]);
  });

  it('is asked for in the type that is known', async () => {
    const node = await TestNode.start([newKey('ecdsa'), newKey('ed25519')]);
    expect(await node.runner()(['cat'])).toMatchObject({ exitCode: 0 });
  });

  it('is asked for again where a hashed entry has it in a type that few others have', async () => {
    const node = await TestNode.start([newKey('ecdsa'), newKey('ed25519')]);
    const others = ['a', 'b'].map((host) => `${hashed(host)} ${newKey().public}\n`).join('');
    node.write('known_hosts', `${others}${hashed(`[127.0.0.1]:${node.port}`)} ${node.hostKeys[0]!.public}`);
    expect(await node.runner()(['cat'])).toMatchObject({ exitCode: 0 });
    expect(node.connections).toBe(2);
  });

  it("is refused when a hashed entry has another for the address, even if it is the name's", async () => {
    const node = await TestNode.start();
    const entry = (host: string, key: string) => `${hashed(`[${host}]:${node.port}`)} ${key}\n`;
    node.write(
      'known_hosts',
      entry(NODE.name, node.hostKeys[0]!.public) + entry(NODE.address, newKey().public),
    );
    expect((await failureOf(node.runner()(['cat']))).details.id).toBe('ssh-host-key-changed');
    expect(node.offeredKeys).toEqual([]);
  });

  it('costs one hash for each machine, however many hashed entries there are', async () => {
    const node = await TestNode.start();
    const machines = Array.from({ length: 200 }, (_, n) => ({ address: `w${n}`, key: newKey().public }));
    node.write('known_hosts', machines.map(({ address, key }) => `${hashed(address)} ${key}\n`).join(''));
    const hostKeys = new HostKeys(node.knownHostsFile);
    vi.mocked(createHmac).mockClear();
    for (const { address, key } of machines) {
      const check = await hostKeys.checkFor(node.route({ name: address, address, port: 22 }));
      expect(check.problemWith(bytesOf(key))).toBeUndefined();
    }
    expect(vi.mocked(createHmac).mock.calls.length).toBe(machines.length);
  });

  it('is not added if known_hosts has got another since it was shown', async () => {
    const node = await TestNode.start();
    node.write('known_hosts', '');
    const pool = node.pool();
    const { shown } = (await failureOf(pool.checkHostKey(node.route()))) as UnknownHostKey;
    node.write('known_hosts', node.entry(newKey()));
    expect((await failureOf(() => pool.hostKeys.add([shown]))).details.id).toBe('ssh-host-key-changed');
  });

  it('is refused when one of the files cannot be read, since that may revoke it', async () => {
    const node = await TestNode.start();
    const folder = join(node.folder, 'folder');
    mkdirSync(folder);
    const run = node.runner({ knownHostsFile: undefined, knownHostsFiles: [node.knownHostsFile, folder] });
    expect((await failureOf(run(['cat']))).message).toContain(`${folder} is a folder`);
  });

  it('is refused with its fingerprint when the host has none of a known type', async () => {
    const node = await TestNode.start();
    node.write('known_hosts', node.entry(newKey('ecdsa')));
    const error = await failureOf(node.runner()(['cat']));
    expect(error.details.id).toBe('ssh-host-key-changed');
    expect(error.message).toContain('ssh-ed25519 SHA256:');
  });

  it('is refused when revoked, though also listed', async () => {
    const node = await TestNode.start();
    node.write('known_hosts', `${node.entry(node.hostKeys[0]!)}@revoked * ${node.hostKeys[0]!.public}`);
    const error = await failureOf(node.runner()(['cat']));
    expect(error).toMatchObject({ kind: 'denied', message: expect.stringContaining('is revoked') });
  });

  it('is refused, saying why, when only a certificate authority covers it and it has no certificate', async () => {
    const node = await TestNode.start();
    node.write('known_hosts', `@cert-authority * ${newKey().public}`);
    expect((await failureOf(node.runner()(['cat']))).message).toContain(
      `no certificate from the authority at ${node.knownHostsFile}:1`,
    );
  });

  it('is refused when the named file has gone, which at the start is bad input', async () => {
    const node = await TestNode.start();
    const run = node.runner();
    rmSync(node.knownHostsFile);
    expect(await failureOf(run(['cat']))).toMatchObject({ kind: 'denied' });
    expect(await failureOf(() => node.pool())).toMatchObject({
      kind: 'bad-input',
      message: `the known_hosts file ${node.knownHostsFile} does not exist`,
    });
  });
});
