import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import ssh2, { type ServerChannel } from 'ssh2';
import { expect, onTestFinished } from 'vitest';
import { BelayError } from '../../../src/domain/errors.ts';
import type { Route } from '../../../src/domain/route.ts';
import type { RunOptions, RunResult } from '../../../src/drivers/shell.ts';
import type { SshLimits } from '../../../src/drivers/ssh/limits.ts';
import { SshPool, type SshOptions } from '../../../src/drivers/ssh/pool.ts';
import { bytesOf, newKey, type KeyPair } from './keys.ts';

export const NODE = { name: 'w1', address: '127.0.0.1' };

export type Run = (argv: string[], options?: Partial<RunOptions>) => Promise<RunResult>;

/** An SSH server on loopback that hands commands to /bin/sh, as sshd does. It lasts for one test. */
export class TestNode {
  readonly folder = mkdtempSync(join(tmpdir(), 'belay-ssh-'));
  readonly userKey = newKey();
  readonly keyFile = this.write('key', this.userKey.private);
  readonly knownHostsFile = join(this.folder, 'known_hosts');
  readonly sockets = new Set<Socket>();
  readonly commands: string[] = [];
  readonly offeredKeys: Buffer[] = [];
  port = 0;
  connections = 0;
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

  private constructor(readonly hostKeys: KeyPair[]) {}

  static async start(hostKeys = [newKey()]): Promise<TestNode> {
    const node = new TestNode(hostKeys);
    // A PATH of its own, so that the machine's real sudo is out of reach.
    mkdirSync(join(node.folder, 'bin'));
    symlinkSync('/bin/cat', join(node.folder, 'bin/cat'));
    symlinkSync('/bin/sh', join(node.folder, 'bin/sh'));
    symlinkSync(process.execPath, join(node.folder, 'bin/node'));
    node.install('id', 'echo 0');
    await node.#listen();
    node.write('known_hosts', node.entry(hostKeys[0]!));
    return node;
  }

  write(name: string, content: string): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: 0o700 });
    return path;
  }

  install(program: string, script: string): void {
    this.write(`bin/${program}`, `#!/bin/sh\n${script}\n`);
  }

  entry(key: KeyPair, host = NODE.address): string {
    return `[${host}]:${this.port} ${key.public}\n`;
  }

  route(fields: Partial<Route> = {}): Route {
    const { port, keyFile } = this;
    return { ...NODE, port, user: 'ops', namedKey: keyFile, keyFiles: [], keyFilesOnly: false, ...fields };
  }

  pool(options: SshOptions = {}, limits: Partial<SshLimits> = {}): SshPool {
    const pool = new SshPool({ knownHostsFile: this.knownHostsFile, ...options }, limits);
    onTestFinished(() => pool.close());
    return pool;
  }

  runner(options: SshOptions & Partial<Route> = {}, limits: Partial<SshLimits> = {}): Run {
    return runnerOf(this.pool(options, limits), this.route(options));
  }

  cutLinks(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  async #listen(): Promise<void> {
    const ssh = new ssh2.Server({ hostKeys: this.hostKeys.map((key) => key.private) }, (client) =>
      this.#serve(client),
    );
    const server = createServer({ noDelay: true }, (socket) => {
      this.connections += 1;
      this.sockets.add(socket);
      socket.on('error', () => undefined).on('close', () => this.sockets.delete(socket));
      if (this.mute) socket.resume();
      else ssh.injectSocket(socket);
    });
    await once(server.listen(0, NODE.address), 'listening');
    this.port = (server.address() as AddressInfo).port;
    onTestFinished(() => {
      server.close();
      this.cutLinks();
      rmSync(this.folder, { recursive: true, force: true });
    });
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

export function runnerOf(pool: SshPool, route: Route): Run {
  const shell = pool.shell(route);
  const signal = new AbortController().signal;
  return (argv, options) => shell.run(argv, { signal, idleTimeoutMs: 60_000, ...options });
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
