import { connect, type Socket } from 'node:net';
import ssh2, { type AnyAuthMethod, type Client } from 'ssh2';
import { BelayError } from '../../domain/errors.ts';
import { abortable } from './abortable.ts';
import type { HostKeyCheck } from './host-keys.ts';
import type { Identity } from './identities.ts';
import type { SshLimits } from './limits.ts';
import { labelOf, sshCommandFor, unreachable, type Target } from './target.ts';

type SshError = Error & { level?: string; code?: string | number };

const SOCKET_ERRORS: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection reset',
  EHOSTUNREACH: 'no route to host',
  ENETUNREACH: 'network is unreachable',
  ENOTFOUND: 'its name does not resolve',
};

const KEEPALIVES_UNTIL_DEAD = 5;
const TICKS_UNTIL_DEAD = 15;

/** One TCP connection that speaks SSH. Once lost, it stays lost. */
export class Link {
  readonly client: Client = new ssh2.Client();
  readonly #loss = new AbortController();
  readonly #limits: SshLimits;
  #socket: Socket | undefined;

  constructor(
    readonly target: Target,
    limits: SshLimits,
  ) {
    this.#limits = limits;
  }

  /** Fires with a BelayError that says why. */
  get lost(): AbortSignal {
    return this.#loss.signal;
  }

  async logIn(hostKeys: HostKeyCheck, identities: readonly Identity[]): Promise<void> {
    this.lost.throwIfAborted();
    const { client, target } = this;
    const { connectTimeoutMs, deadLinkMs } = this.#limits;
    const socket = connect({ host: target.address, port: target.port, noDelay: true });
    this.#socket = socket;

    let awaited = 'connection';
    socket.once('connect', () => (awaited = 'SSH handshake'));
    client.once('handshake', () => (awaited = 'login'));
    const deadline = setTimeout(
      () => this.close(`no ${awaited} in ${connectTimeoutMs / 1000} s`),
      connectTimeoutMs,
    );

    const notes: string[] = [];
    client.on('error', (error: SshError) => {
      // ssh2 goes on to the next identity when the agent fails.
      if (error.level === 'agent') notes.push(`ssh-agent: ${error.message}`);
      else if (isRefusal(error)) this.#lose(loginRefused(target, identities, [...notes, error.message]));
      else this.close(SOCKET_ERRORS[error.code ?? ''] ?? (error.message || String(error.code)));
    });
    client.on('end', () => this.close('the connection was closed'));
    client.on('close', () => this.close('the connection was closed'));

    try {
      const ready = new Promise<void>((resolve) => client.once('ready', resolve));
      client.connect({
        sock: socket,
        username: target.user,
        authHandler: authMethods(target.user, identities),
        algorithms: { serverHostKey: hostKeys.algorithms },
        // Must stay synchronous: ssh2 accepts any answer but `false`, and so any promise.
        hostVerifier: (key: Buffer): boolean => {
          const objection = hostKeys.objectionTo(key);
          if (objection) this.#lose(objection);
          return objection === undefined;
        },
        readyTimeout: 0,
        keepaliveInterval: deadLinkMs / KEEPALIVES_UNTIL_DEAD,
        keepaliveCountMax: Infinity,
      });
      await abortable(this.lost, ready);
    } finally {
      clearTimeout(deadline);
    }
    this.#watchForSilence(socket);
  }

  close(cause: string): void {
    this.#lose(unreachable(this.target, cause));
  }

  #lose(error: BelayError): void {
    if (this.lost.aborted) return;
    this.#loss.abort(error);
    this.client.end();
    // A dead peer would never finish an orderly close.
    this.#socket?.destroy();
  }

  /**
   * Any byte is a sign of life. ssh2 counts only answers to keepalives, which queue behind a large
   * transfer on a slow link. Counting ticks, not time, also forgives a pause of our own process.
   */
  #watchForSilence(socket: Socket): void {
    if (this.lost.aborted) return;
    const { deadLinkMs } = this.#limits;
    let bytesRead = socket.bytesRead;
    let silentTicks = 0;
    const watch = setInterval(() => {
      silentTicks = socket.bytesRead === bytesRead ? silentTicks + 1 : 0;
      bytesRead = socket.bytesRead;
      if (silentTicks >= TICKS_UNTIL_DEAD) this.close(`the link was silent for ${deadLinkMs / 1000} s`);
    }, deadLinkMs / TICKS_UNTIL_DEAD);
    this.lost.addEventListener('abort', () => clearInterval(watch));
  }
}

/** Like ssh, this starts with `none`, which is free and suits servers that know the caller by other means. */
function authMethods(username: string, identities: readonly Identity[]): AnyAuthMethod[] {
  return [{ type: 'none', username }, ...identities.map(({ method }) => ({ ...method, username }))];
}

function isRefusal(error: SshError): boolean {
  return error.level === 'client-authentication' || /too many authentication failures/i.test(error.message);
}

function loginRefused(target: Target, identities: readonly Identity[], seen: string[]): BelayError {
  const offered = identities.map(({ label }) => label).join(', ');
  const cause = offered
    ? `offered ${offered}`
    : 'there is no ssh-agent, and no key without a passphrase in ~/.ssh';
  return new BelayError('denied', `login as ${labelOf(target)} was refused: ${cause}`, {
    id: 'ssh-login-refused',
    seen,
    remedy:
      'name the right user and key with --ssh-user and --ssh-key, or load the key with ssh-add; ' +
      `belay sends no passwords and does not read ~/.ssh/config; compare with: ${sshCommandFor(target)}`,
  });
}
