import pLimit, { type LimitFunction } from 'p-limit';
import type { NodeRef } from '../../domain/world.ts';
import type { Shell } from '../shell.ts';
import { Connection } from './connection.ts';
import { HostKeys } from './host-keys.ts';
import { loadIdentities, type Identity } from './identities.ts';
import { DEFAULT_LIMITS, type SshLimits } from './limits.ts';
import { Link } from './link.ts';
import { NodeShell } from './node-shell.ts';
import { unreachable, type Target } from './target.ts';

export interface SshOptions {
  /** By default root, never the local user: the worker may run under any account. */
  user?: string;
  port?: number;
  /** By default ssh-agent's keys, then ~/.ssh/id_*. */
  keyFile?: string;
  /** By default ~/.ssh/known_hosts and /etc/ssh/ssh_known_hosts. */
  knownHostsFile?: string;
}

const CLOSING = 'belay closed its connections';

/** Root shells on any number of nodes, over one SSH connection each. */
export class SshPool {
  readonly #login: Pick<Target, 'user' | 'port'>;
  readonly #identities: readonly Identity[];
  readonly #hostKeys: HostKeys;
  readonly #limits: SshLimits;
  readonly #handshakes: LimitFunction;
  readonly #shells = new Map<string, Shell>();
  readonly #links = new Set<Link>();
  #closed = false;

  /** Throws `bad-input` if a named file cannot serve. Connects to no node. */
  constructor(options: SshOptions, limits: Partial<SshLimits> = {}) {
    this.#login = { user: options.user ?? 'root', port: options.port ?? 22 };
    this.#identities = loadIdentities(options.keyFile);
    this.#hostKeys = new HostKeys(options.knownHostsFile);
    this.#limits = { ...DEFAULT_LIMITS, ...limits };
    this.#handshakes = pLimit(this.#limits.maxHandshakes);
  }

  shell({ name, address }: NodeRef): Shell {
    const id = `${name} ${address}`;
    let shell = this.#shells.get(id);
    if (!shell) {
      shell = new NodeShell(() => this.#connect({ name, address, ...this.#login }), this.#limits);
      this.#shells.set(id, shell);
    }
    return shell;
  }

  /** Runs under way, and later ones, throw `unreachable`. */
  close(): void {
    this.#closed = true;
    for (const link of this.#links) link.close(CLOSING);
  }

  async #connect(target: Target): Promise<Connection> {
    if (this.#closed) throw unreachable(target, CLOSING);
    // Node would take an empty address for this machine.
    if (!target.address) throw unreachable(target, 'the node has no address');

    const link = new Link(target, this.#limits);
    this.#links.add(link);
    link.lost.addEventListener('abort', () => this.#links.delete(link));
    try {
      await this.#handshakes(async () => {
        link.lost.throwIfAborted();
        await link.logIn(await this.#hostKeys.checkFor(target), this.#identities);
      });
      return await Connection.over(link, this.#limits);
    } catch (error) {
      link.close('the login failed');
      throw error;
    }
  }
}
