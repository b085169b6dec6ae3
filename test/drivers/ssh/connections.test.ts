import { PassThrough } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { START_MARK } from '../../../src/drivers/ssh/launch.ts';
import { bytesOf, newKey } from './keys.ts';
import { failureOf, runnerOf, TestNode, until } from './test-node.ts';

const UNREACHABLE = { kind: 'unreachable', details: { id: 'ssh-unreachable', remedy: expect.any(String) } };

describe('a connection', () => {
  it('is made on first use and shared by many runs, within MaxSessions', async () => {
    const node = await TestNode.start();
    const run = node.runner();
    expect(node.connections).toBe(0);
    const inputs = Array.from({ length: 30 }, (_, index) => String(index));
    const results = await Promise.all(inputs.map((stdin) => run(['cat'], { stdin })));
    expect(results.map(({ stdout }) => stdout)).toEqual(inputs);
    expect([node.connections, node.refusedSessions]).toEqual([1, 0]);
  });

  it('waits its turn where MaxSessions is low, and runs each command once', async () => {
    const node = await TestNode.start();
    node.maxSessions = 2;
    const run = node.runner();
    await Promise.all([1, 2, 3, 4].map(() => run(['cat'])));
    expect(node.refusedSessions).toBeGreaterThan(0);
    expect(node.commands.filter((command) => command.endsWith('cat'))).toHaveLength(4);
  });

  it('fails the run when it is cut, does not repeat it, and is made again for the next', async () => {
    const node = await TestNode.start();
    const run = node.runner();
    const cut = failureOf(run(['cat'], { stdin: new PassThrough() }));
    await until(() => node.commands.length === 2);
    node.cutLinks();

    expect(await cut).toMatchObject(UNREACHABLE);
    expect((await cut).message).toContain(`ops@127.0.0.1:${node.port}`);
    expect(node.commands).toHaveLength(2);
    expect(await run(['cat'], { stdin: 'x' })).toMatchObject({ stdout: 'x' });
  });

  it('does not pass for success when cut between the exit status and the last output', async () => {
    const node = await TestNode.start();
    const run = node.runner();
    await run(['cat']);
    node.script = (channel) => {
      channel.write(START_MARK);
      channel.exit(0);
      channel.write('the first half');
    };
    const stdout = new PassThrough().once('data', () => node.cutLinks());
    expect(await failureOf(run(['cat'], { stdout }))).toMatchObject(UNREACHABLE);
  });

  it('does not pass for success when a session closes with no status', async () => {
    const node = await TestNode.start();
    const run = node.runner();
    await run(['cat']);
    node.script = (channel) => channel.end(START_MARK);
    expect(await failureOf(run(['cat']))).toMatchObject(UNREACHABLE);
  });

  it('is given up when the link goes silent', async () => {
    const node = await TestNode.start();
    const silent = failureOf(node.runner({}, { deadLinkMs: 500 })(['cat'], { stdin: new PassThrough() }));
    await until(() => node.commands.length > 0);
    for (const socket of node.sockets) socket.pause();
    expect((await silent).message).toContain('the link was silent');
  });

  it('is not given up for the silence in which sshd sets up its session', async () => {
    const node = await TestNode.start();
    node.onLogin = () => {
      for (const socket of node.sockets) {
        socket.pause();
        setTimeout(() => socket.resume(), 1500);
      }
    };
    expect(await node.runner({}, { deadLinkMs: 500 })(['cat'])).toMatchObject({ exitCode: 0 });
  });

  it('is given up when no handshake comes, and only then makes way for the next', async () => {
    const node = await TestNode.start();
    node.mute = true;
    const pool = node.pool({}, { connectTimeoutMs: 200, maxHandshakes: 1 });
    const runs = ['a', 'b', 'c'].map((name) => failureOf(runnerOf(pool, node.route({ name }))(['cat'])));
    expect(await runs[0]).toMatchObject({ ...UNREACHABLE, message: expect.stringContaining('in 0.2 s') });
    expect(node.connections).toBeLessThan(3);
    await Promise.all(runs);
  });

  it('is closed when unused, but not under a long run', async () => {
    const node = await TestNode.start();
    const run = node.runner({}, { unusedConnectionMs: 20 });
    expect(await run(['node', '-e', 'setTimeout(() => {}, 100)'])).toMatchObject({ exitCode: 0 });
    await until(() => node.sockets.size === 0);
    expect(await run(['cat'])).toMatchObject({ exitCode: 0 });
  });

  it('ends with the pool, which makes no more', async () => {
    const node = await TestNode.start();
    const pool = node.pool();
    const running = failureOf(runnerOf(pool, node.route())(['cat'], { stdin: new PassThrough() }));
    await until(() => node.commands.length === 2);
    pool.close();
    expect(await running).toMatchObject(UNREACHABLE);
    expect(await failureOf(runnerOf(pool, node.route())(['cat']))).toMatchObject(UNREACHABLE);
    expect(node.connections).toBe(1);
  });
});

describe('a refused login', () => {
  it('names the key, and is remembered rather than repeated', async () => {
    const node = await TestNode.start();
    node.authorizedKey = bytesOf(newKey().public);
    const run = node.runner({}, { rememberRefusalMs: 600_000 });
    const error = await failureOf(run(['cat']));
    expect(error).toMatchObject({ kind: 'denied', details: { id: 'ssh-login-refused' } });
    expect(error.message).toContain(node.keyFile);
    expect(await failureOf(run(['cat']))).toBe(error);
    expect(node.connections).toBe(1);
  });

  it('is tried again once the memory has passed', async () => {
    const node = await TestNode.start();
    node.authorizedKey = bytesOf(newKey().public);
    const run = node.runner({}, { rememberRefusalMs: 0 });
    await failureOf(run(['cat']));
    node.authorizedKey = bytesOf(node.userKey.public);
    expect(await run(['cat'])).toMatchObject({ exitCode: 0 });
  });
});

it('connects from the local address that ssh_config names', async () => {
  const node = await TestNode.start();
  await node.runner({ localAddress: '127.0.0.2' })(['cat']);
  expect([...node.sockets].map(({ remoteAddress }) => remoteAddress)).toEqual(['127.0.0.2']);
});
