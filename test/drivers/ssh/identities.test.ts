import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import ssh2, { type ParsedKey } from 'ssh2';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { bytesOf, newKey, type KeyPair } from './keys.ts';
import { failureOf, TestNode } from './test-node.ts';

const PASSPHRASE = 'correct horse';

afterEach(() => vi.unstubAllEnvs());

/** A node, and a local user who has an empty home and no ssh-agent. */
async function startAlone(): Promise<TestNode> {
  const node = await TestNode.start();
  vi.stubEnv('HOME', node.folder);
  vi.stubEnv('SSH_AUTH_SOCK', undefined);
  vi.stubEnv('PATH', join(node.folder, 'bin'));
  return node;
}

async function startAgent(node: TestNode, pairs: KeyPair[]): Promise<void> {
  const keys = pairs.map((pair) => ssh2.utils.parseKey(pair.private, PASSPHRASE) as ParsedKey);
  const server = createServer((socket) => {
    const agent = new ssh2.AgentProtocol(false);
    agent.on('identities', (request) => agent.getIdentitiesReply(request, keys));
    agent.on('sign', (request, wanted, data) => {
      const key = keys.find((candidate) => candidate.getPublicSSH().equals(wanted.getPublicSSH()));
      agent.signReply(request, key!.sign(data));
    });
    socket
      .on('error', () => undefined)
      .pipe(agent)
      .pipe(socket);
  });
  const path = join(node.folder, 'agent');
  await once(server.listen(path), 'listening');
  onTestFinished(() => void server.close());
  vi.stubEnv('SSH_AUTH_SOCK', path);
  node.install('ssh-add', pairs.map((pair) => `echo '${pair.public}'`).join('\n'));
}

describe('a named key', () => {
  const pair = newKey();

  it.each([
    ['is a public key', pair.public],
    ['has a passphrase', newKey('ed25519', PASSPHRASE).private],
    ['is not an Ed25519', pair.private.replace(/\n.*\n/, '\n')],
    ['is not an Ed25519', ''],
  ])('is bad input, and not quoted, when it %s', async (reason, content) => {
    const node = await startAlone();
    const error = await failureOf(() => node.runner({ namedKey: node.write('named', content) }));
    expect(error).toMatchObject({ kind: 'bad-input', message: expect.stringContaining(reason) });
    const told = JSON.stringify([error.message, error.details]);
    for (const word of content.match(/\S{20,}/g) ?? []) expect(told).not.toContain(word);
  });

  it('is bad input when it is missing or a folder', async () => {
    const node = await startAlone();
    const absent = join(node.folder, 'absent');
    expect((await failureOf(() => node.runner({ namedKey: absent }))).message).toContain(
      `${absent} does not exist`,
    );
    expect((await failureOf(() => node.runner({ namedKey: node.folder }))).message).toContain('is a folder');
  });

  it.each([
    ['trailing spaces', pair.private.replaceAll('\n', ' \n')],
    ['indented lines', pair.private.replace(/^/gm, '    ')],
    ['bare carriage returns', pair.private.replaceAll('\n', '\r')],
  ])('may have %s', async (_, content) => {
    const node = await startAlone();
    node.authorizedKey = bytesOf(pair.public);
    expect(await node.runner({ namedKey: node.write('named', content) })(['cat'])).toMatchObject({
      stdout: '',
    });
  });

  it('may be in PKCS #8, with CRLF', async () => {
    const node = await startAlone();
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const sec1 = privateKey.export({ type: 'sec1', format: 'pem' });
    node.authorizedKey = (ssh2.utils.parseKey(sec1) as ParsedKey).getPublicSSH();
    const pkcs8 = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString().replaceAll('\n', '\r\n');
    expect(await node.runner({ namedKey: node.write('named', pkcs8) })(['cat'])).toMatchObject({
      exitCode: 0,
    });
  });

  it('is used through ssh-agent when it has a passphrase, and no other is offered', async () => {
    const node = await startAlone();
    const locked = newKey('ed25519', PASSPHRASE);
    node.authorizedKey = bytesOf(locked.public);
    await startAgent(node, [newKey(), locked]);
    await node.runner({ namedKey: node.write('named', locked.private) })(['cat']);
    expect(node.offeredKeys).toEqual([bytesOf(locked.public)]);
  });

  it('calls for ssh-add when it has a passphrase and ssh-agent holds only others', async () => {
    const node = await startAlone();
    await startAgent(node, [newKey()]);
    const keyFile = node.write('named', newKey('ed25519', PASSPHRASE).private);
    expect((await failureOf(() => node.runner({ namedKey: keyFile }))).details.remedy).toBe(
      `give it with --ssh-passphrase-env or --ssh-passphrase-file, or run: ssh-add ${keyFile}`,
    );
  });
});

describe('with no files named', () => {
  const unnamed = { namedKey: undefined, knownHostsFile: undefined };

  async function startAtHome(): Promise<TestNode> {
    const node = await startAlone();
    node.write('.ssh/known_hosts', node.entry(node.hostKeys[0]!));
    return node;
  }

  it("offers ssh-agent's keys, then those in ~/.ssh that have no passphrase", async () => {
    const node = await startAtHome();
    const inAgent = newKey();
    await startAgent(node, [inAgent]);
    node.write('.ssh/id_ecdsa', newKey('ecdsa', PASSPHRASE).private);
    node.write('.ssh/id_ed25519', node.userKey.private);
    await node.runner(unnamed)(['cat']);
    expect(node.offeredKeys).toEqual([bytesOf(inAgent.public), bytesOf(node.userKey.public)]);
  });

  it("uses the agent that ssh_config names, or none, in place of the environment's", async () => {
    const node = await startAtHome();
    await startAgent(node, [node.userKey]);
    const agentSocket = process.env.SSH_AUTH_SOCK;
    const refusal = await failureOf(node.runner({ ...unnamed, agentSocket: '' })(['cat']));
    expect([refusal.details.id, node.offeredKeys]).toEqual(['ssh-login-refused', []]);
    vi.stubEnv('SSH_AUTH_SOCK', undefined);
    expect(await node.runner({ ...unnamed, agentSocket })(['cat'])).toMatchObject({ exitCode: 0 });
  });

  it('goes past an ssh-agent that has died', async () => {
    const node = await startAtHome();
    vi.stubEnv('SSH_AUTH_SOCK', join(node.folder, 'gone'));
    node.write('.ssh/id_ed25519', node.userKey.private);
    expect(await node.runner(unnamed)(['cat'])).toMatchObject({ exitCode: 0 });
  });

  it('says so when there is no key at all', async () => {
    const node = await startAtHome();
    expect((await failureOf(node.runner(unnamed)(['cat']))).message).toContain(
      'there is no ssh-agent, and no key',
    );
  });
});

describe('a key with a passphrase', () => {
  const locked = newKey('ed25519', PASSPHRASE);

  it.each([
    ["OpenSSH's format", undefined],
    ['PKCS #8', 'pkcs8'],
    ['traditional PEM', 'sec1'],
  ] as const)('opens with it, in %s', async (_, type) => {
    const node = await startAlone();
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'prime256v1' });
    const plain = ssh2.utils.parseKey(privateKey.export({ format: 'pem', type: 'sec1' })) as ParsedKey;
    const lock = { format: 'pem', cipher: 'aes-128-cbc', passphrase: PASSPHRASE } as const;
    const namedKey = node.write(
      'named',
      type ? privateKey.export({ ...lock, type }).toString() : locked.private,
    );
    node.authorizedKey = type ? plain.getPublicSSH() : bytesOf(locked.public);

    expect(await node.runner({ namedKey, passphrase: PASSPHRASE })(['cat'])).toMatchObject({ exitCode: 0 });
    const error = await failureOf(() => node.runner({ namedKey, passphrase: 'wrong horse' }));
    expect(error.message).toBe(`the SSH key ${namedKey} does not open with the passphrase given`);
  });
});

describe("ssh_config's keys", () => {
  it('go first, and a missing one is passed over', async () => {
    const node = await startAlone();
    node.write('.ssh/id_ed25519', newKey().private);
    await node.runner({ namedKey: undefined, keyFiles: [join(node.folder, 'absent'), node.keyFile] })([
      'cat',
    ]);
    expect(node.offeredKeys).toEqual([node.authorizedKey]);
  });

  it.each(['work.pub', 'work'])("pick one of the agent's by the public key alone, as %s", async (name) => {
    const node = await startAlone();
    await startAgent(node, [newKey(), node.userKey]);
    node.write('work.pub', node.userKey.public);
    await node.runner({ namedKey: undefined, keyFiles: [join(node.folder, name)], keyFilesOnly: true })([
      'cat',
    ]);
    expect(node.offeredKeys).toEqual([node.authorizedKey]);
  });

  it('are the only ones under IdentitiesOnly', async () => {
    const node = await startAlone();
    node.write('.ssh/id_ed25519', node.userKey.private);
    const route = { namedKey: undefined, keyFiles: [node.write('other', newKey().private)] };
    expect(await node.runner(route)(['cat'])).toMatchObject({ exitCode: 0 });
    expect(await failureOf(node.runner({ ...route, keyFilesOnly: true })(['cat']))).toMatchObject({
      kind: 'denied',
    });
  });
});
