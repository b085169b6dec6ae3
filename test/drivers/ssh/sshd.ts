import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { userInfo } from 'node:os';
import { onTestFinished, vi } from 'vitest';
import { NODE, TestServer } from './test-server.ts';

const SSHD = '/usr/sbin/sshd';
export const USER = userInfo().username;
export const HAS_SSH = spawnSync('ssh', ['-V']).status === 0;
/** From Debian's openssh-server. */
export const HAS_SSHD = HAS_SSH && existsSync(SSHD);
/** A FIDO key in software, from Debian's openssh-tests. */
export const SK_DUMMY = '/usr/lib/openssh/regress/misc/sk-dummy/sk-dummy.so';

/**
 * OpenSSH's sshd on loopback, for the user who runs the tests. It takes certificates from its authority, and has
 * one for its own key. The local user gets an empty home and no agent. It lasts for one test.
 */
export class Sshd extends TestServer {
  readonly authority = this.newKey('authority');
  readonly hostKey = this.newKey('host');
  /** Has a certificate beside it, and is not in authorized_keys. */
  readonly certifiedKey = this.newKey('certified');
  /** Lines of sshd_config. They count from the next connection. */
  settings: string[] = [];
  log = '';

  static async start(...settings: string[]): Promise<Sshd> {
    // What the service's own start does. Only root's sshd needs it.
    if (process.getuid?.() === 0 && process.platform === 'linux')
      mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
    const sshd = new Sshd();
    sshd.settings = settings;
    sshd.certify(sshd.certifiedKey, USER);
    sshd.certify(sshd.hostKey, NODE.address, '-h');
    sshd.install('id', 'echo 0');
    await sshd.listen((socket) => sshd.#serve(socket));
    sshd.write('known_hosts', sshd.hostEntry);
    vi.stubEnv('HOME', sshd.folder);
    vi.stubEnv('SSH_AUTH_SOCK', undefined);
    onTestFinished(() => void vi.unstubAllEnvs());
    return sshd;
  }

  get hostEntry(): string {
    return `[${NODE.address}]:${this.port} ${this.publicOf(this.hostKey)}`;
  }

  /** Each as sshd names its key, such as `ED25519-CERT`. */
  get logins(): string[] {
    return [...this.log.matchAll(/Accepted publickey .* ssh2: (\S+)/g)].map(([, type]) => type!);
  }

  protected get login() {
    return { user: USER, namedKey: this.certifiedKey };
  }

  newKey(name: string, ...flags: string[]): string {
    const defaults = ['-q', '-t', 'ed25519', '-N', '', '-a', '1'];
    execFileSync('ssh-keygen', [...defaults, ...flags, '-f', this.path(name)], { stdio: 'pipe' });
    return this.path(name);
  }

  publicOf(key: string): string {
    return readFileSync(`${key}.pub`, 'utf8');
  }

  certify(key: string, principal: string, ...flags: string[]): string {
    const signing = ['-q', '-s', this.authority, '-I', 'test', '-n', principal];
    execFileSync('ssh-keygen', [...signing, ...flags, `${key}.pub`], { stdio: 'pipe' });
    return `${key}-cert.pub`;
  }

  authorize(key: string): string {
    this.write('authorized_keys', this.publicOf(key));
    return key;
  }

  /** Gives the socket of an ssh-agent that holds the keys, and their certificates. */
  async startAgent(keys: string[], ...addFlags: string[]): Promise<string> {
    const socket = this.path('the agent');
    const agent = spawn('ssh-agent', ['-D', '-P', SK_DUMMY, '-a', socket]);
    onTestFinished(() => void agent.kill());
    await once(agent.stdout, 'data');
    const env = { ...process.env, SSH_AUTH_SOCK: socket };
    execFileSync('ssh-add', [...addFlags, ...keys], { env, stdio: 'pipe' });
    return socket;
  }

  /** One sshd for each connection, as under inetd. */
  #serve(socket: Socket): void {
    const settings = [
      ...this.settings,
      ...[`HostKey ${this.hostKey}`, `HostCertificate ${this.hostKey}-cert.pub`],
      ...[`TrustedUserCAKeys ${this.authority}.pub`, `AuthorizedKeysFile ${this.path('authorized_keys')}`],
      ...[
        'StrictModes no',
        'PasswordAuthentication no',
        'KbdInteractiveAuthentication no',
        'PermitUserRC no',
      ],
      // Its own programs come first, so that the machine's real sudo is out of reach.
      `SetEnv HOME=${this.folder} PATH=${this.path('bin')}:/usr/bin:/bin`,
    ];
    const config = this.write(`sshd_config.${this.connections}`, `${settings.join('\n')}\n`);
    const child = spawn(SSHD, ['-i', '-e', '-f', config]);
    child.stderr.on('data', (text) => (this.log += text));
    child.stdin.on('error', () => undefined);
    socket.pipe(child.stdin);
    child.stdout.pipe(socket);
    socket.on('close', () => {
      child.stdin.destroy();
      child.stdout.destroy();
    });
  }
}
