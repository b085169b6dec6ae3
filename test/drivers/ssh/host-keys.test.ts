import { execFileSync } from 'node:child_process';
import { createHash, createHmac } from 'node:crypto';
import { rmSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { findKnownKeys } from '../../../src/drivers/ssh/known-hosts.ts';
import { bytesOf, newKey } from './keys.ts';
import { failureOf, NODE, TestNode } from './test-node.ts';

function hashed(host: string): string {
  const salt = Buffer.alloc(20, 7);
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(host).digest('base64')}`;
}

describe('known_hosts', () => {
  const key = newKey().public;
  const trusted = (text: string, port = 22): Buffer[] =>
    findKnownKeys([{ path: 'f', text }], { name: 'w1', address: '10.0.0.5', port }).trusted.map(
      (entry) => entry.key,
    );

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
  it('is refused when unknown, before any login, with a command that accepts it', async () => {
    const node = await TestNode.start();
    node.write('known_hosts', '# a last line with no newline');
    const run = node.runner({}, { rememberRefusalMs: 0 });
    const error = await failureOf(run(['cat']));

    const digest = createHash('sha256').update(bytesOf(node.hostKeys[0]!.public)).digest('base64');
    expect(error).toMatchObject({ kind: 'denied', details: { id: 'ssh-host-key-unknown' } });
    expect(error.message).toContain(`SHA256:${digest.replace('=', '')})`);
    expect(node.offeredKeys).toEqual([]);

    execFileSync('/bin/sh', ['-c', error.details.remedy!.split('then run: ')[1]!]);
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

  it('is refused, saying why, when only a certificate authority covers it', async () => {
    const node = await TestNode.start();
    node.write('known_hosts', `@cert-authority * ${newKey().public}`);
    expect((await failureOf(node.runner()(['cat']))).message).toContain('does not support host certificates');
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
