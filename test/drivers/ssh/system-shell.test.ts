/** Every login here is by certificate, which only the system's ssh can make. */
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { dirname } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { HAS_SSHD, Sshd } from './sshd.ts';
import { failureOf, NODE, type Run, runnerOf, TestNode, until } from './test-node.ts';
import { expectTransfer } from './transfer.ts';

const MIB = 2 ** 20;
const NEVER = new AbortController().signal;

/** Settles once `cat` runs. */
async function startCat(run: Run, signal = NEVER) {
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const outcome = run(['cat'], { stdin, stdout, signal });
  stdin.write('x');
  await Promise.race([once(stdout, 'data'), outcome]);
  return { stdin, outcome };
}

function processesFor(sshd: Sshd): string[] {
  const listing = execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' });
  return listing.split('\n').filter((line) => line.includes(`IdentityFile="${sshd.certifiedKey}"`));
}

function controlPathOf(sshd: Sshd): string {
  return /ControlPath="([^"]+)"/.exec(processesFor(sshd).join())![1]!;
}

describe.runIf(HAS_SSHD)("a run through the system's ssh", () => {
  it('returns both streams and any exit status, also 255 and a signal', async () => {
    const run = (await Sshd.start()).runner();
    const result = await run(['sh', '-c', 'echo "$1"; echo err >&2; exit 255', 'sh', "it's\n$a"]);
    expect(result).toEqual({ exitCode: 255, stdout: "it's\n$a\n", stderr: 'err\n' });
    expect(await run(['sh', '-c', 'kill -9 $$'])).toMatchObject({ exitCode: 137 });
  });

  it('shares one login with many others, and waits its turn where MaxSessions is low', async () => {
    const sshd = await Sshd.start('MaxSessions 2');
    const run = sshd.runner();
    const inputs = Array.from({ length: 12 }, (_, index) => String(index));
    const results = await Promise.all(inputs.map((stdin) => run(['cat'], { stdin })));
    expect([results.map(({ stdout }) => stdout), sshd.connections]).toEqual([inputs, 1]);
  });

  it('carries 40 MB each way through new keys, reading no faster than the far end takes it', async () => {
    await expectTransfer((await Sshd.start('RekeyLimit 16M')).runner(), 40);
  });

  it('takes more than a window of errors, and ends with a program that leaves its input unread', async () => {
    const stdin = new Readable({ read: () => void stdin.push(Buffer.alloc(MIB)) });
    const script = `head -c ${5 * MIB} /dev/zero >&2; exit 3`;
    const { exitCode, stderr } = await (await Sshd.start()).runner()(['sh', '-c', script], { stdin });
    expect([exitCode, stderr.length]).toEqual([3, 5 * MIB]);
  });

  it('gives sudo its password, and the program its input', async () => {
    const sshd = await Sshd.start();
    sshd.install('id', 'echo 1000');
    sshd.install(
      'sudo',
      'printf "$3" >&2; shift 3; read -r answer; [ "$answer" = secret ] && AS=root exec "$@"',
    );
    const run = sshd.runner({ sudoPassword: 'secret' });
    expect((await run(['sh', '-c', 'echo $AS; cat'], { stdin: 'in' })).stdout).toBe('root\nin');
  });

  it("answers sshd's keepalives", async () => {
    const sshd = await Sshd.start('ClientAliveInterval 1', 'ClientAliveCountMax 30', 'LogLevel DEBUG1');
    const { stdin, outcome } = await startCat(sshd.runner());
    await until(() => /Got 100\/\d+ for keepalive/.test(sshd.log));
    stdin.end();
    expect(await outcome).toMatchObject({ exitCode: 0 });
  });

  it('gives up on a silent program', async () => {
    const run = (await Sshd.start()).runner();
    const error = await failureOf(run(['cat'], { stdin: new PassThrough(), idleTimeoutMs: 50 }));
    expect(error).toMatchObject({ kind: 'unreachable', message: expect.stringContaining('for 0.05 s') });
  });

  it('ends when aborted, lets its neighbour finish, and then drops their master', async () => {
    const sshd = await Sshd.start();
    const run = sshd.runner();
    const controller = new AbortController();
    const [aborted, neighbour] = [await startCat(run, controller.signal), await startCat(run)];
    controller.abort(new Error('stop'));
    await expect(aborted.outcome).rejects.toThrow('stop');
    neighbour.stdin.end();
    expect(await neighbour.outcome).toMatchObject({ exitCode: 0 });
    await until(() => sshd.sockets.size === 0 && processesFor(sshd).length === 0);
  });

  it('fails when the link is cut, and the next one logs in again', async () => {
    const sshd = await Sshd.start();
    const run = sshd.runner();
    const { outcome } = await startCat(run);
    sshd.cutLinks();
    expect(await failureOf(outcome)).toMatchObject({
      kind: 'unreachable',
      details: { id: 'ssh-unreachable' },
    });
    expect([(await run(['cat'], { stdin: 'back' })).stdout, sshd.connections]).toEqual(['back', 2]);
  });

  it('fails when the link goes silent', async () => {
    const sshd = await Sshd.start();
    const { outcome } = await startCat(sshd.runner({}, { deadLinkMs: 3000 }));
    for (const socket of sshd.sockets) socket.unpipe();
    expect((await failureOf(outcome)).message).toContain('the link was silent for 3 s');
  });
});

describe.runIf(HAS_SSHD)("forwarding through the system's ssh", () => {
  async function echoServer(place: { path: string } | { host: string; port: 0 }) {
    const server = createServer((socket) => socket.on('error', () => undefined).pipe(socket));
    await once(server.listen(place), 'listening');
    onTestFinished(() => void server.close());
    return server;
  }

  it('reaches a port and a unix socket, and finds where nothing listens', async () => {
    const sshd = await Sshd.start();
    const shell = sshd.pool().shell(sshd.route());
    const server = await echoServer({ host: NODE.address, port: 0 });
    await echoServer({ path: sshd.path('service') });
    const port = { host: NODE.address, port: (server.address() as AddressInfo).port };
    const data = randomBytes(3 * MIB);
    for (const endpoint of [port, { socket: sshd.path('service') }]) {
      const stream = (await shell.dial(endpoint, 60_000, NEVER))!;
      expect((await buffer(stream.end(data))).equals(data)).toBe(true);
    }
    await once(server.close(), 'close');
    expect(await shell.dial(port, 60_000, NEVER)).toBeUndefined();
    expect(await shell.dial({ socket: sshd.path('absent') }, 60_000, NEVER)).toBeUndefined();
    expect(sshd.connections).toBe(1);
  });

  it('says so where sshd forbids it', async () => {
    const sshd = await Sshd.start('AllowTcpForwarding no');
    const error = await failureOf(sshd.pool().shell(sshd.route()).connect(NODE.address, sshd.port, NEVER));
    expect(error).toMatchObject({ kind: 'denied', details: { id: 'ssh-forwarding-refused' } });
  });

  it('makes one login to a bastion, whichever client each machine needs', async () => {
    const [bastion, certified, plain] = [
      await Sshd.start('MaxSessions 0'),
      await Sshd.start(),
      await TestNode.start(),
    ];
    appendFileSync(plain.knownHostsFile, bastion.hostEntry + certified.hostEntry);
    const pool = plain.pool({}, { maxHandshakes: 1 });
    const jumpHost = bastion.route();
    const behindBoth = certified.route({ jumpHost: plain.route({ jumpHost }) });
    for (const route of [certified.route({ jumpHost }), plain.route({ jumpHost }), behindBoth]) {
      expect((await runnerOf(pool, route)(['cat'], { stdin: 'in' })).stdout).toBe('in');
    }
    expect([bastion.logins, certified.logins.length]).toEqual([['ED25519-CERT'], 2]);
  });
});

describe.runIf(HAS_SSHD)('a master', () => {
  it("has its socket in a folder of the owner's, at a path that macOS allows, and only until belay has it open", async () => {
    const sshd = await Sshd.start();
    vi.stubEnv('TMPDIR', dirname(sshd.write(`${'long'.repeat(10)}/file`, '')));
    const pool = sshd.pool();
    await runnerOf(pool, sshd.route())(['cat']);
    const path = controlPathOf(sshd);
    expect(`${path}.0123456789abcdef`.length).toBeLessThan(104);
    expect([statSync(dirname(path)).mode & 0o777, readdirSync(dirname(path))]).toEqual([
      0o700,
      ['known_hosts'],
    ]);
    pool.close();
    await until(() => !existsSync(dirname(path)) && processesFor(sshd).length === 0);
  });

  it.runIf(process.platform === 'linux')(
    'ends when belay is killed, even in the middle of its login',
    async () => {
      const sshd = await Sshd.start();
      // ssh waits for this command before it reads from the connection, so no closed connection ends it.
      const configFile = sshd.write('config', `Match exec "echo $$ >${sshd.path('pid')}; exec sleep 600"`);
      const route = sshd.route({ systemSsh: { host: 'w1', configFile, options: [], folder: sshd.folder } });
      const script = sshd.write(
        'worker.mts',
        `import { SshPool } from '${new URL('../../../src/drivers/ssh/pool.ts', import.meta.url)}';
       const shell = new SshPool({ knownHostsFile: '${sshd.knownHostsFile}' }).shell(${JSON.stringify(route)});
       await shell.run(['true'], { signal: new AbortController().signal, idleTimeoutMs: 60_000 });`,
      );
      const worker = spawn(process.execPath, ['--import', 'tsx', script], { stdio: 'inherit' });
      onTestFinished(() => void worker.kill('SIGKILL'));
      await until(() => existsSync(sshd.path('pid')) && statSync(sshd.path('pid')).size > 0);
      const folder = dirname(controlPathOf(sshd));
      const command = `/proc/${readFileSync(sshd.path('pid'), 'utf8').trim()}/cwd`;
      expect(existsSync(command)).toBe(true);

      worker.kill('SIGKILL');
      await until(() => processesFor(sshd).length === 0 && !existsSync(folder) && !existsSync(command));
    },
  );
});
