import { createReadStream, createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { START_MARK } from '../../../src/drivers/ssh/launch.ts';
import { MarkedOutput } from '../../../src/drivers/ssh/output.ts';
import { quote } from '../../../src/drivers/ssh/quote.ts';
import { failureOf, TestNode, until } from './test-node.ts';
import { expectTransfer } from './transfer.ts';

const MIB = 2 ** 20;
const AWKWARD = [
  '',
  'a b',
  "it's",
  '"',
  '$HOME',
  '`id`',
  '\\',
  "\\'",
  'a\nb',
  '*',
  '~',
  '#',
  ';',
  '-n',
  'A=b',
  'ü',
];
const PRINT_ARGUMENTS = ['sh', '-c', 'printf "<%s>" "$@"', 'sh'];

describe('a run', () => {
  it('returns both streams and the exit status, whatever it is', async () => {
    const run = (await TestNode.start()).runner();
    const result = await run(['sh', '-c', 'echo out; echo err >&2; exit 255']);
    expect(result).toEqual({ exitCode: 255, stdout: 'out\n', stderr: 'err\n' });
  });

  it('reports a missing program and a killed one as a shell would', async () => {
    const run = (await TestNode.start()).runner();
    expect(await run(['absent'])).toMatchObject({ exitCode: 127, stderr: expect.stringContaining('absent') });
    expect(await run(['sh', '-c', 'kill -9 $$'])).toMatchObject({ exitCode: 137 });
  });

  it('passes each argument as it is', async () => {
    const run = (await TestNode.start()).runner();
    const { stdout } = await run([...PRINT_ARGUMENTS, ...AWKWARD]);
    expect(stdout).toBe(AWKWARD.map((word) => `<${word}>`).join(''));
  });

  it('refuses a command line that Linux would, without blaming the login', async () => {
    const run = (await TestNode.start()).runner();
    await expect(run(['cat', 'x'.repeat(128 * 1024)])).rejects.toThrow(RangeError);
    expect(await run(['cat'])).toMatchObject({ exitCode: 0 });
  });

  it('quotes only what needs it, and refuses what no shell can carry', () => {
    expect(quote(['kubeadm', '--config=/etc/a.yaml', 'A=b', 'a b'])).toBe(
      "kubeadm --config=/etc/a.yaml 'A=b' 'a b'",
    );
    expect(() => quote(['a\0b'])).toThrow('NUL');
  });

  it("keeps the login shell's banners, traces and farewells out of the output", async () => {
    const node = await TestNode.start();
    node.profile = 'echo Welcome; printf "no newline" >&2; trap "echo bye" EXIT; set -x';
    expect(await node.runner()(['cat'], { stdin: 'data' })).toEqual({
      exitCode: 0,
      stdout: 'data',
      stderr: '',
    });
  });

  it('finds the start of the output across packets, and only once', () => {
    const output = new MarkedOutput();
    const stream = Buffer.concat([Buffer.alloc(5000, 'x'), START_MARK, Buffer.from('a'), START_MARK]);
    const parts = [...stream].map((byte) => output.programPart(Buffer.of(byte)));
    expect(Buffer.concat(parts)).toEqual(Buffer.concat([Buffer.from('a'), START_MARK]));
  });

  it('closes standard input when there is none to send', async () => {
    const run = (await TestNode.start()).runner();
    expect(await run(['cat'])).toMatchObject({ exitCode: 0, stdout: '' });
  });

  it('refuses to capture more than its limit', async () => {
    const run = (await TestNode.start()).runner({}, { maxCapturedBytes: MIB });
    expect((await run(['cat'], { stdin: 'x'.repeat(MIB) })).stdout).toHaveLength(MIB);
    const error = await failureOf(run(['cat'], { stdin: 'x'.repeat(MIB + 1) }));
    expect(error).toMatchObject({ kind: 'undecided', message: expect.stringContaining('1 MiB') });
  });

  it('gives up on a silent program without naming its arguments', async () => {
    const run = (await TestNode.start()).runner();
    const error = await failureOf(
      run(['sh', '-c', 'read x', 'secret'], { stdin: new PassThrough(), idleTimeoutMs: 50 }),
    );
    expect(error).toMatchObject({ kind: 'unreachable', details: { id: 'ssh-unreachable' } });
    expect(error.message).not.toContain('secret');
  });
});

describe('streams', () => {
  it('carries 100 MB of binary each way, reading no faster than the far end takes it', async () => {
    const node = await TestNode.start();
    node.profile = 'echo Welcome';
    await expectTransfer(node.runner(), 100);
  });

  it('returns the status of a program that leaves its input unread, and releases the input', async () => {
    const run = (await TestNode.start()).runner();
    const stdin = new Readable({ read: () => void stdin.push(Buffer.alloc(MIB)) });
    expect(await run(['sh', '-c', 'exit 3'], { stdin })).toMatchObject({ exitCode: 3 });
    expect(stdin.destroyed).toBe(true);
  });

  it('throws the error of an input or output stream, even one that failed while it connected', async () => {
    const node = await TestNode.start();
    const path = join(node.folder, 'no/such/file');
    await expect(node.runner()(['cat'], { stdin: createReadStream(path) })).rejects.toThrow('ENOENT');
    await expect(node.runner()(['cat'], { stdin: 'x', stdout: createWriteStream(path) })).rejects.toThrow(
      'ENOENT',
    );
  });
});

describe('an aborted signal', () => {
  const reason = new Error('stop');

  it('connects to nothing if it fired beforehand', async () => {
    const node = await TestNode.start();
    const stdin = new PassThrough();
    await expect(node.runner()(['cat'], { signal: AbortSignal.abort(reason), stdin })).rejects.toBe(reason);
    expect([node.connections, stdin.destroyed]).toEqual([0, true]);
  });

  it('ends a run that is connecting, and no other', async () => {
    const run = (await TestNode.start()).runner();
    const controller = new AbortController();
    const [aborted, other] = [run(['cat'], { signal: controller.signal }), run(['cat'], { stdin: 'x' })];
    setImmediate(() => controller.abort(reason));
    await expect(aborted).rejects.toBe(reason);
    expect(await other).toMatchObject({ stdout: 'x' });
  });

  it('ends a running program, lets its neighbour finish, and then drops their connection', async () => {
    const node = await TestNode.start();
    const run = node.runner();
    const controller = new AbortController();
    const stdin = new PassThrough();
    const aborted = run(['cat'], { signal: controller.signal, stdin: new PassThrough() });
    const neighbour = run(['cat'], { stdin });
    await until(() => node.commands.length === 3);

    controller.abort(reason);
    await expect(aborted).rejects.toBe(reason);
    stdin.end('x');
    expect(await neighbour).toMatchObject({ stdout: 'x' });
    await until(() => node.sockets.size === 0);
  });
});

describe('root', () => {
  async function nodeWithSudo(script: string | undefined): Promise<TestNode> {
    const node = await TestNode.start();
    node.install('id', 'echo 1000');
    if (script) node.install('sudo', script);
    return node;
  }

  it('is used directly by a login with uid 0, which is asked once', async () => {
    const node = await TestNode.start();
    const run = node.runner();
    await run(['cat']);
    await run(['cat']);
    expect(node.commands.filter((command) => command.includes('id -u'))).toHaveLength(1);
    expect(node.commands.join()).not.toContain('sudo');
  });

  it("is otherwise reached through sudo -n, whose own warnings are not the program's", async () => {
    const node = await nodeWithSudo(
      '[ "$1" = -n ] || exit 9; shift; echo "sudo: no host" >&2; AS=root exec "$@"',
    );
    const run = node.runner();
    expect(await run(['sh', '-c', 'echo $AS; exit 1'])).toEqual({
      exitCode: 1,
      stdout: 'root\n',
      stderr: '',
    });
    expect((await run([...PRINT_ARGUMENTS, ...AWKWARD])).stdout).toBe(
      AWKWARD.map((word) => `<${word}>`).join(''),
    );
  });

  it.each([
    ['sudo: a password is required', 'wants a password', 'ops ALL=(root) NOPASSWD: ALL'],
    ['sudo: sorry, you must have a tty to run sudo', 'wants a terminal', 'Defaults:ops !requiretty'],
    ['ops is not in the sudoers file.', 'sudo refused', 'ops ALL=(root) NOPASSWD: ALL'],
    [undefined, 'not installed', 'install sudo'],
  ])('is denied with a remedy when sudo says: %s', async (complaint, cause, remedy) => {
    const node = await nodeWithSudo(complaint && `echo "${complaint}" >&2; exit 1`);
    const run = node.runner();
    const error = await failureOf(run(['cat']));
    expect(error).toMatchObject({ kind: 'denied', details: { id: 'sudo-refused' } });
    expect(error.message).toContain(cause);
    expect(error.details.remedy).toContain(remedy);
    expect(await failureOf(run(['cat']))).toBe(error);
  });

  it('is denied by an account that prints a notice in place of running commands', async () => {
    const node = await TestNode.start();
    node.profile = 'echo Please log in as ubuntu; exit 0';
    expect(await failureOf(node.runner()(['cat']))).toMatchObject({
      kind: 'denied',
      details: { id: 'ssh-login-refused', seen: ['Please log in as ubuntu'] },
    });
  });
});
