import { setMaxListeners } from 'node:events';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import ssh2, { type AnyAuthMethod, type Client } from 'ssh2';
import { BelayError } from '../../domain/errors.ts';
import type { Route } from '../../domain/route.ts';
import { abortable } from '../abortable.ts';
import { runProxy } from './carriers.ts';
import type { HostKeyCheck } from './host-keys.ts';
import type { Identity } from './identities.ts';
import type { SshLimits } from './limits.ts';
import { labelOf, sshCommandFor, unreachable } from './labels.ts';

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

/** Opens the stream to an sshd that only a jump host can reach. */
export type Jump = (signal: AbortSignal) => Promise<Duplex>;

/** One connection that speaks SSH. It closes itself once it is of no more use. Once lost, it stays lost. */
export class Link {
  readonly client: Client = new ssh2.Client();
  readonly #loss = new AbortController();
  readonly #limits: SshLimits;
  #carrier: Duplex | undefined;
  #unusedTimer: NodeJS.Timeout | undefined;
  #holders = 0;
  #retired = false;

  constructor(
    readonly route: Route,
    limits: SshLimits,
  ) {
    this.#limits = limits;
    // A jump host carries a link for each node.
    setMaxListeners(0, this.lost);
  }

  /** Fires with a BelayError that says why. */
  get lost(): AbortSignal {
    return this.#loss.signal;
  }

  get isUsable(): boolean {
    return !this.#retired && !this.lost.aborted;
  }

  /** Keeps the link open until the function that it gives is called. */
  hold(): () => void {
    this.#holders += 1;
    return () => {
      this.#holders -= 1;
      if (this.#retired) this.#closeIfUnused();
      else if (this.isUsable) this.#unusedTimer?.refresh();
    };
  }

  /** It closes when its last holder lets go. */
  retire(): void {
    this.#retired = true;
  }

  async logIn(hostKeys: HostKeyCheck, identities: readonly Identity[], jump?: Jump): Promise<void> {
    this.lost.throwIfAborted();
    const { client, route } = this;
    const { connectTimeoutMs, deadLinkMs } = this.#limits;

    let awaited = 'connection';
    client.once('connect', () => (awaited = 'SSH handshake'));
    client.once('handshake', () => (awaited = 'login'));
    const deadline = setTimeout(
      () => this.close(`no ${awaited} in ${connectTimeoutMs / 1000} s`),
      connectTimeoutMs,
    );

    const notes: string[] = [];
    client.on('error', (error: SshError) => {
      // ssh2 goes on to the next identity when the agent fails.
      if (error.level === 'agent') notes.push(`ssh-agent: ${error.message}`);
      else if (isRefusal(error)) this.#lose(loginRefused(route, identities, [...notes, error.message]));
      else this.close(SOCKET_ERRORS[error.code ?? ''] ?? (error.message || String(error.code)));
    });
    client.on('end', () => this.close('the connection was closed'));
    client.on('close', () => this.close('the connection was closed'));

    try {
      const carrier = jump ? await jump(this.lost) : dial(route);
      this.#carrier = carrier;
      const ready = new Promise<void>((resolve) => client.once('ready', resolve));
      client.connect({
        sock: carrier,
        username: route.user,
        authHandler: authMethods(route.user, identities),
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
      this.lost.throwIfAborted();
      this.#watchForSilence(carrier);
      this.#unusedTimer = setTimeout(() => this.#closeIfUnused(), this.#limits.unusedConnectionMs).unref();
    } finally {
      clearTimeout(deadline);
    }
  }

  close(cause: string): void {
    this.#lose(unreachable(this.route, cause));
  }

  #closeIfUnused(): void {
    if (this.#holders === 0) this.close('the connection was closed as unused');
  }

  #lose(error: BelayError): void {
    if (this.lost.aborted) return;
    this.#loss.abort(error);
    clearTimeout(this.#unusedTimer);
    this.client.end();
    // A dead peer would never finish an orderly close.
    this.#carrier?.destroy();
  }

  /**
   * Any byte is a sign of life. ssh2 counts only answers to keepalives, which queue behind a large
   * transfer on a slow link. Counting ticks, not time, also forgives a pause of our own process.
   */
  #watchForSilence(carrier: Duplex): void {
    const { deadLinkMs } = this.#limits;
    let silentTicks = 0;
    carrier.on('data', () => (silentTicks = 0));
    const watch = setInterval(() => {
      silentTicks += 1;
      if (silentTicks > TICKS_UNTIL_DEAD) this.close(`the link was silent for ${deadLinkMs / 1000} s`);
    }, deadLinkMs / TICKS_UNTIL_DEAD);
    this.lost.addEventListener('abort', () => clearInterval(watch));
  }
}

function dial({ proxy, address, port, family, localAddress }: Route): Duplex {
  return proxy ? runProxy(proxy) : connect({ host: address, port, family, localAddress, noDelay: true });
}

/** Like ssh, this starts with `none`, which is free and suits servers that know the caller by other means. */
function authMethods(username: string, identities: readonly Identity[]): AnyAuthMethod[] {
  return [{ type: 'none', username }, ...identities.map(({ method }) => ({ ...method, username }))];
}

function isRefusal(error: SshError): boolean {
  return error.level === 'client-authentication' || /too many authentication failures/i.test(error.message);
}

function loginRefused(route: Route, identities: readonly Identity[], seen: string[]): BelayError {
  const offered = identities.map(({ label }) => label).join(', ');
  const cause = offered ? `offered ${offered}` : 'there is no ssh-agent, and no key that belay can open';
  return new BelayError('denied', `login as ${labelOf(route)} was refused: ${cause}`, {
    id: 'ssh-login-refused',
    seen: route.unusedLogin ? [route.unusedLogin, ...seen] : seen,
    remedy:
      'name the right user and key with --ssh-user and --ssh-key, or load the key with ssh-add; ' +
      `belay uses no password to log in; compare with: ${sshCommandFor(route)}`,
  });
}
