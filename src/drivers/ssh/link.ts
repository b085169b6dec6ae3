import { setMaxListeners } from 'node:events';
import { connect, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { BelayError } from '../../domain/errors.ts';
import type { Route } from '../../domain/ssh/route.ts';
import { abortable } from '../abortable.ts';
import type { Channels, Client, LinkState } from './client.ts';
import { causeOf, unreachable } from './labels.ts';
import { connectTimeoutMsOf, type SshLimits } from './limits.ts';
import { runProxy } from './transports.ts';

const TICKS_UNTIL_DEAD = 15;

/** Opens the stream to an sshd that only a jump host can reach. */
export type Jump = (signal: AbortSignal) => Promise<Duplex>;

/** Makes a new link, on which the client logs in. */
export type Dial = (client: Client) => Promise<Link>;

/** One connection that speaks SSH. It closes itself once it is of no more use. Once lost, it stays lost. */
export class Link implements LinkState {
  readonly #loss = new AbortController();
  readonly #limits: SshLimits;
  #transport: Duplex | undefined;
  #channels: Channels | undefined;
  #unusedTimer: NodeJS.Timeout | undefined;
  #holders = 0;
  #retired = false;
  /** Set once sshd has answered a channel request. After a login it is silent until PAM has set up the session. */
  #isServing = false;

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

  /** The link closes when its last holder releases it. */
  retire(): void {
    this.#retired = true;
  }

  async logIn(client: Client, jump?: Jump): Promise<void> {
    this.lost.throwIfAborted();
    const { loginTimeoutMs } = this.#limits;
    const connectTimeoutMs = connectTimeoutMsOf(this.route, this.#limits);

    let awaited = client.dialsItself ? 'login' : 'connection';
    const deadlineIn = (ms: number): NodeJS.Timeout =>
      setTimeout(
        () => this.close([`no ${awaited} in ${ms / 1000} s`, client.awaited?.() ?? []].flat().join(': ')),
        ms,
      );
    let deadline = deadlineIn(connectTimeoutMs + (client.dialsItself ? loginTimeoutMs : 0));

    try {
      const transport = client.dialsItself ? undefined : jump ? await jump(this.lost) : dial(this.route);
      this.#transport = transport;
      if (this.lost.aborted) transport?.destroy();
      this.lost.throwIfAborted();

      const onConnect = (): void => void (awaited = 'SSH handshake');
      if (transport instanceof Socket) transport.once('connect', onConnect);
      else if (transport) onConnect();
      // Paused, so that the client misses nothing.
      transport?.pause().once('data', () => {
        if (this.lost.aborted) return;
        clearTimeout(deadline);
        awaited = 'login';
        deadline = deadlineIn(loginTimeoutMs);
      });
      transport?.on('error', (error) => this.close(causeOf(error)));

      this.#channels = await abortable(this.lost, client.logIn(transport, this));
      this.lost.throwIfAborted();
      if (transport) this.#watchForSilence(transport);
      this.#unusedTimer = setTimeout(() => this.#closeIfUnused(), this.#limits.unusedConnectionMs).unref();
    } finally {
      clearTimeout(deadline);
    }
  }

  /** Opens a channel. The promise may never settle if the link is lost. */
  async open<T>(ask: (channels: Channels) => Promise<T>): Promise<T> {
    if (!this.#channels) throw new Error('the link has not logged in');
    try {
      return await ask(this.#channels);
    } finally {
      this.#isServing = true;
    }
  }

  close(cause: string): void {
    this.lose(unreachable(this.route, cause));
  }

  lose(error: BelayError): void {
    if (this.lost.aborted) return;
    this.#loss.abort(error);
    clearTimeout(this.#unusedTimer);
    // A dead peer would never finish an orderly close.
    this.#transport?.destroy();
  }

  #closeIfUnused(): void {
    if (this.#holders === 0) this.close('the connection was closed as unused');
  }

  /**
   * Any byte is a sign of life. ssh2 counts only answers to keepalives, which queue behind a large
   * transfer on a slow link. Counting ticks, not time, also allows for a pause of belay's own process.
   */
  #watchForSilence(transport: Duplex): void {
    const { deadLinkMs, loginTimeoutMs } = this.#limits;
    const tickMs = deadLinkMs / TICKS_UNTIL_DEAD;
    let silentTicks = 0;
    transport.on('data', () => (silentTicks = 0));
    const watch = setInterval(() => {
      silentTicks += 1;
      const limitMs = this.#isServing ? deadLinkMs : loginTimeoutMs;
      if (silentTicks * tickMs > limitMs) this.close(`the link was silent for ${limitMs / 1000} s`);
    }, tickMs);
    this.lost.addEventListener('abort', () => clearInterval(watch));
  }
}

function dial({ proxy, address, port, family, localAddress }: Route): Duplex {
  return proxy ? runProxy(proxy) : connect({ host: address, port, family, localAddress, noDelay: true });
}
