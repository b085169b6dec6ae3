import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { newKey } from './keys.ts';
import { failureOf, runnerOf, TestNode, until } from './test-node.ts';

async function jumpHostOf(node: TestNode): Promise<TestNode> {
  const jumpHost = await TestNode.start();
  appendFileSync(node.knownHostsFile, jumpHost.entry(jumpHost.hostKeys[0]!));
  return jumpHost;
}

async function startPair(): Promise<{ node: TestNode; bastion: TestNode }> {
  const node = await TestNode.start();
  return { node, bastion: await jumpHostOf(node) };
}

describe('a jump host', () => {
  it('carries every node over one login, and runs nothing', async () => {
    const { node, bastion } = await startPair();
    const pool = node.pool({}, { maxHandshakes: 1 });
    const names = Array.from({ length: 15 }, (_, index) => `w${index}`);
    const outputs = names.map(async (name) => {
      const run = runnerOf(pool, node.route({ name, jumpHost: bastion.route() }));
      return (await run(['cat'], { stdin: name })).stdout;
    });
    expect(await Promise.all(outputs)).toEqual(names);
    expect([bastion.connections, bastion.forwards, bastion.commands]).toEqual([1, 15, []]);
  });

  it('may be behind another, and a large transfer arrives whole', async () => {
    const { node, bastion } = await startPair();
    const outer = await jumpHostOf(node);
    const stdin = randomBytes(3 * 2 ** 20).toString('hex');
    const run = node.runner({ jumpHost: bastion.route({ jumpHost: outer.route() }) });
    expect((await run(['cat'], { stdin })).stdout === stdin).toBe(true);
    expect([outer.forwards, bastion.forwards]).toEqual([1, 1]);
  });

  it('is connected to again after a cut, which fails the run under way', async () => {
    const { node, bastion } = await startPair();
    const run = node.runner({ jumpHost: bastion.route() });
    const running = failureOf(run(['cat'], { stdin: new PassThrough() }));
    await until(() => node.commands.length === 2);
    bastion.cutLinks();
    expect(await running).toMatchObject({ kind: 'unreachable' });
    expect(await run(['cat'], { stdin: 'back' })).toMatchObject({ stdout: 'back' });
    expect(bastion.connections).toBe(2);
  });

  it('is let go after the last node behind it', async () => {
    const { node, bastion } = await startPair();
    await node.runner({ jumpHost: bastion.route() }, { unusedConnectionMs: 300 })(['cat']);
    await until(() => bastion.sockets.size === 0);
    expect(bastion.connections).toBe(1);
  });

  it('has its host key checked, as has the node behind it', async () => {
    const { node, bastion } = await startPair();
    const failureWith = (known: string) =>
      failureOf(
        node.runner({ knownHostsFile: node.write('few', known), jumpHost: bastion.route() })(['cat']),
      );

    const ofBastion = await failureWith(node.entry(node.hostKeys[0]!));
    expect(ofBastion.message).toContain(`the host key of ops@127.0.0.1:${bastion.port} `);
    const ofNode = await failureWith(bastion.entry(bastion.hostKeys[0]!) + node.entry(newKey()));
    expect(ofNode.message).toContain(`the host key of ops@127.0.0.1:${node.port} via 127.0.0.1 `);
    expect(node.offeredKeys).toEqual([]);
  });

  it('that refuses the login is not asked again for each node', async () => {
    const { node, bastion } = await startPair();
    const pool = node.pool();
    const jumpHost = bastion.route({ namedKey: node.keyFile });
    for (const name of ['w1', 'w2', 'w3']) {
      const error = await failureOf(runnerOf(pool, node.route({ name, jumpHost }))(['cat']));
      expect(error.details.id).toBe('ssh-login-refused');
    }
    expect(bastion.connections).toBe(1);
  });

  it('that forbids forwarding says so', async () => {
    const { node, bastion } = await startPair();
    bastion.allowsForwarding = false;
    const error = await failureOf(node.runner({ jumpHost: bastion.route() })(['cat']));
    expect(error).toMatchObject({ kind: 'denied', details: { id: 'ssh-forwarding-refused' } });
  });

  it('does not lift the deadline from a node that says nothing', async () => {
    const { node, bastion } = await startPair();
    node.mute = true;
    const error = await failureOf(
      node.runner({ jumpHost: bastion.route() }, { connectTimeoutMs: 2000 })(['cat']),
    );
    expect(error.message).toContain('via 127.0.0.1: no SSH handshake in 2 s');
    await until(() => bastion.forwards === 0);
  });
});

describe('a ProxyCommand', () => {
  const isRunning = (pid: string) =>
    existsSync(`/proc/${pid}`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));

  it('carries the connection, and ends with it', async () => {
    const node = await TestNode.start();
    node.write(
      'relay.cjs',
      `require('fs').writeFileSync('pid', String(process.pid)); setInterval(() => {}, 1000);
       process.stdin.pipe(require('net').connect(${node.port}, '127.0.0.1')).pipe(process.stdout);`,
    );
    const pool = node.pool();
    const run = runnerOf(pool, node.route({ proxy: { line: 'bin/node relay.cjs', folder: node.folder } }));
    expect(await run(['cat'], { stdin: 'through' })).toMatchObject({ stdout: 'through' });

    const pid = readFileSync(join(node.folder, 'pid'), 'utf8');
    expect(isRunning(pid)).toBe(true);
    pool.close();
    await until(() => !isRunning(pid));
  });

  it('that fails is reported by what it said, and never quoted', async () => {
    const node = await TestNode.start();
    const line = "sh -c 'echo no such bastion >&2; exit 255' hunter2";
    const error = await failureOf(node.runner({ proxy: { line, folder: node.folder } })(['cat']));
    expect(error.message).toContain('via its ProxyCommand: it ended with status 255: no such bastion');
    expect(JSON.stringify([error.message, error.details])).not.toContain('hunter2');
  });

  it('is started for few nodes at a time', async () => {
    const node = await TestNode.start();
    const line = "sh -c 'mkdir lock || echo clash >>log; sleep 0.1; rmdir lock; echo ran >>log'";
    const pool = node.pool({}, { maxProxyHandshakes: 1 });
    const proxy = { line, folder: node.folder };
    await Promise.all(
      ['a', 'b', 'c'].map((name) => failureOf(runnerOf(pool, node.route({ name, proxy }))(['cat']))),
    );
    expect(readFileSync(join(node.folder, 'log'), 'utf8')).toBe('ran\nran\nran\n');
  });
});

it('HostKeyAlias and UserKnownHostsFile say where the host key is listed', async () => {
  const node = await TestNode.start();
  const knownHostsFiles = [node.write('own', `prod-w1 ${node.hostKeys[0]!.public}\n`)];
  const route = { knownHostsFile: undefined, knownHostsFiles };
  expect(await node.runner({ ...route, hostKeyAlias: 'prod-w1' })(['cat'])).toMatchObject({ exitCode: 0 });
  expect((await failureOf(node.runner(route)(['cat']))).message).toContain(`is not in ${knownHostsFiles[0]}`);
});
