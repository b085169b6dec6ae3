import pLimit, { type LimitFunction } from 'p-limit';
import { BelayError } from '../../domain/errors.ts';
import type { Route } from '../../domain/route.ts';
import type { Shell, Tunnel } from '../shell.ts';
import { Connection } from './connection.ts';
import { forward } from './forward.ts';
import { HostKeys, OtherTypeKnown } from './host-keys.ts';
import { Keyring } from './identities.ts';
import { chainTo, unreachable } from './labels.ts';
import { DEFAULT_LIMITS, type SshLimits } from './limits.ts';
import { Link } from './link.ts';
import { NodeShell } from './node-shell.ts';
import { Redial } from './redial.ts';
import { SudoPassword } from './sudo-password.ts';

export interface SshOptions {
  /** In place of every other known_hosts. */
  knownHostsFile?: string;
  /** What a person runs to add unknown host keys. */
  acceptCommand?: string;
  passphrase?: string;
  sudoPassword?: string;
}

const CLOSING = 'belay closed its connections';
/** Ends a connection that was made only to see the host key. */
const KEY_IS_TRUSTED = new BelayError('unreachable', CLOSING);

type Purpose = 'login' | 'host key';

/** Root shells on any number of nodes, over one SSH connection each, and one to each jump host. */
export class SshPool {
  readonly keyring: Keyring;
  readonly hostKeys: HostKeys;
  readonly #sudoPassword: SudoPassword | undefined;
  readonly #limits: SshLimits;
  readonly #handshakes: LimitFunction;
  readonly #proxyHandshakes: LimitFunction;
  readonly #shells = new Map<string, NodeShell>();
  readonly #jumpHosts = new Map<string, Redial<Link>>();
  readonly #links = new Set<Link>();
  #closed = false;

  /** Throws `bad-input` if a named file cannot serve. Connects to no node. */
  constructor(options: SshOptions, limits: Partial<SshLimits> = {}) {
    const { knownHostsFile, acceptCommand, passphrase, sudoPassword } = options;
    this.keyring = new Keyring(passphrase);
    this.hostKeys = new HostKeys(knownHostsFile, acceptCommand);
    this.#sudoPassword = sudoPassword === undefined ? undefined : new SudoPassword(sudoPassword);
    this.#limits = { ...DEFAULT_LIMITS, ...limits };
    this.#handshakes = pLimit(this.#limits.maxHandshakes);
    this.#proxyHandshakes = pLimit(this.#limits.maxProxyHandshakes);
  }

  /** Throws `bad-input` if a key that the route names cannot serve. */
  shell(route: Route): Shell & Tunnel {
    return keptFor(route, this.#shells, () => {
      for (const hop of chainTo(route)) if (hop.namedKey) this.keyring.withAgentOf(hop).require(hop.namedKey);
      return new NodeShell(() => this.#connect(route), this.#limits);
    });
  }

  /** Throws unless the machine shows a trusted key. It logs in to its jump hosts, but not to the machine. */
  async checkHostKey(route: Route): Promise<void> {
    await this.#logIn(route, 'host key').catch((error: unknown) => {
      if (error !== KEY_IS_TRUSTED) throw error;
    });
  }

  /** Runs under way, and later ones, throw `unreachable`. */
  close(): void {
    this.#closed = true;
    for (const link of this.#links) link.close(CLOSING);
  }

  async #connect(route: Route): Promise<Connection> {
    const link = await this.#logIn(route);
    const release = link.hold();
    try {
      return await Connection.over(link, this.#limits, this.#sudoPassword);
    } catch (error) {
      link.close('the login failed');
      throw error;
    } finally {
      release();
    }
  }

  #logIn(route: Route, purpose: Purpose = 'login'): Promise<Link> {
    return this.#dial(route, purpose).catch((error: unknown) => {
      if (error instanceof OtherTypeKnown) return this.#dial(route, purpose);
      throw error;
    });
  }

  async #dial(route: Route, purpose: Purpose): Promise<Link> {
    if (this.#closed) throw unreachable(route, CLOSING);
    // Node would take an empty address for this machine.
    if (!route.address) throw unreachable(route, 'the node has no address');

    const link = new Link(route, this.#limits);
    this.#links.add(link);
    link.lost.addEventListener('abort', () => this.#links.delete(link));
    let releaseJumpHost: (() => void) | undefined;
    try {
      // Before taking a place among the handshakes, since the jump host's own login needs one.
      const jumpHost = route.jumpHost && (await this.#jumpHost(route.jumpHost).connection(link.lost));
      releaseJumpHost = jumpHost?.hold();
      await (route.proxy ? this.#proxyHandshakes : this.#handshakes)(async () => {
        link.lost.throwIfAborted();
        const check = this.hostKeys.checkFor(route);
        const isLogin = purpose === 'login';
        await link.logIn(
          isLogin ? check : { ...check, objectionTo: (key) => check.objectionTo(key) ?? KEY_IS_TRUSTED },
          isLogin ? this.keyring.withAgentOf(route).identitiesFor(route) : [],
          jumpHost && ((signal) => forward(jumpHost, { host: route.address, port: route.port }, signal)),
        );
      });
      return link;
    } catch (error) {
      link.close('the login failed');
      throw error;
    } finally {
      releaseJumpHost?.();
    }
  }

  /** It is asked to run nothing, so its account needs no shell and no sudo. */
  #jumpHost(route: Route): Redial<Link> {
    const { rememberRefusalMs } = this.#limits;
    return keptFor(route, this.#jumpHosts, () => new Redial(() => this.#logIn(route), rememberRefusalMs));
  }
}

function keptFor<T>(route: Route, kept: Map<string, T>, make: () => T): T {
  const id = JSON.stringify(route);
  const value = kept.get(id) ?? make();
  kept.set(id, value);
  return value;
}
