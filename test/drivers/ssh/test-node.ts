import { spawn } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import ssh2, { type ServerChannel } from 'ssh2';
import { expect } from 'vitest';
import { BelayError } from '../../../src/domain/errors.ts';
import { bytesOf, newKey, type KeyPair } from './keys.ts';
import { NODE, TestServer } from './test-server.ts';

export { NODE, type Run, runnerOf } from './test-server.ts';

/** An SSH server on loopback that hands commands to /bin/sh, as sshd does. It lasts for one test. */
export class TestNode extends TestServer {
  readonly userKey = newKey();
  readonly keyFile = this.write('key', this.userKey.private);
  readonly commands: string[] = [];
  readonly offeredKeys: Buffer[] = [];
  sessions = 0;
  refusedSessions = 0;
  /** Connections that it has made for a client, and that are still open. */
  forwards = 0;

  authorizedKey: Buffer = bytesOf(this.userKey.public);
  /** What it asks after the key, by keyboard-interactive. */
  secondStep: string[] | undefined;
  readonly answers: string[] = [];
  onLogin: (() => void) | undefined;
  maxSessions = 10;
  allowsForwarding = true;
  loginShell = '/bin/sh';
  /** What the login shell runs first, as .bashrc would. */
  profile = '';
  /** Accepts connections and says nothing. */
  mute = false;
  /** Answers in place of /bin/sh. */
  script: ((channel: ServerChannel) => void) | undefined;

  private constructor(readonly hostKeys: KeyPair[]) {
    super();
  }

  static async start(hostKeys = [newKey()]): Promise<TestNode> {
    const node = new TestNode(hostKeys);
    // A PATH of its own, so that the machine's real sudo is out of reach.
    mkdirSync(join(node.folder, 'bin'));
    symlinkSync('/bin/cat', join(node.folder, 'bin/cat'));
    symlinkSync('/bin/sh', join(node.folder, 'bin/sh'));
    symlinkSync(process.execPath, join(node.folder, 'bin/node'));
    node.install('id', 'echo 0');
    const ssh = new ssh2.Server({ hostKeys: hostKeys.map((key) => key.private) }, (client) =>
      node.#serve(client),
    );
    await node.listen((socket) => (node.mute ? socket.resume() : ssh.injectSocket(socket)));
    node.write('known_hosts', node.entry(hostKeys[0]!));
    return node;
  }

  protected get login() {
    return { user: 'ops', namedKey: this.keyFile };
  }

  entry(key: KeyPair, host = NODE.address): string {
    return `[${host}]:${this.port} ${key.public}\n`;
  }

  #serve(client: ssh2.Connection): void {
    client.on('error', () => undefined);
    client.on('ready', () => this.onLogin?.());
    let hasKey = false;
    client.on('authentication', (attempt) => {
      if (attempt.method === 'keyboard-interactive' && hasKey) {
        return attempt.prompt(this.secondStep ?? [], (answers) => {
          if (!Array.isArray(answers)) return;
          this.answers.push(...answers);
          attempt.accept();
        });
      }
      if (attempt.method !== 'publickey') return attempt.reject(['publickey']);
      if (!attempt.signature) this.offeredKeys.push(attempt.key.data);
      if (!attempt.key.data.equals(this.authorizedKey)) return attempt.reject(['publickey']);
      hasKey = attempt.signature !== undefined;
      return hasKey && this.secondStep ? attempt.reject(['keyboard-interactive'], true) : attempt.accept();
    });
    if (this.allowsForwarding) {
      client.on('tcpip', (accept, reject, { destIP, destPort }) => {
        const socket = connect(destPort, destIP).once('error', reject);
        socket.once('connect', () => {
          const channel = accept();
          this.forwards += 1;
          socket.off('error', reject).on('error', () => undefined);
          socket.on('close', () => ((this.forwards -= 1), channel.close()));
          channel.on('error', () => undefined).on('close', () => socket.destroy());
          socket.pipe(channel).pipe(socket);
        });
      });
    }
    client.on('session', (accept, reject) => {
      if (this.sessions >= this.maxSessions) {
        this.refusedSessions += 1;
        return reject();
      }
      this.sessions += 1;
      accept().on('exec', (acceptExec, _reject, { command }) => {
        this.commands.push(command);
        if (this.script) this.script(acceptExec());
        else this.#execute(command, acceptExec(), client);
      });
    });
  }

  #execute(command: string, channel: ServerChannel, client: ssh2.Connection): void {
    const env = { PATH: join(this.folder, 'bin'), HOME: this.folder };
    const child = spawn(this.loginShell, ['-c', `${this.profile}\n${command}`], { env, cwd: this.folder });
    const kill = (): void => void child.kill('SIGKILL');
    client.setMaxListeners(0).once('close', kill);
    channel.on('error', () => undefined).pipe(child.stdin.on('error', () => channel.resume()));

    // One write at a time: the two streams of ssh2's server overwrite each other's wait for the window.
    let sent = Promise.resolve();
    for (const [from, to] of [
      [child.stdout, channel],
      [child.stderr, channel.stderr],
    ] as const) {
      from.on('data', (chunk) => {
        from.pause();
        sent = sent.then(() => new Promise((done) => to.write(chunk, () => done(void from.resume()))));
      });
    }
    child.on('close', async (code, signal) => {
      client.off('close', kill);
      await sent;
      this.sessions -= 1;
      if (signal) channel.exit(signal);
      else channel.exit(code ?? 0);
      channel.end();
    });
  }
}

export async function failureOf(work: Promise<unknown> | (() => unknown)): Promise<BelayError> {
  const outcome = await Promise.resolve()
    .then(() => (typeof work === 'function' ? work() : work))
    .catch((error: unknown) => error);
  expect(outcome).toBeInstanceOf(BelayError);
  return outcome as BelayError;
}

/** Waits for a condition, for longer than any busy machine needs. */
export function until(condition: () => boolean): Promise<void> {
  return expect.poll(condition, { timeout: 30_000, interval: 10 }).toBe(true);
}
