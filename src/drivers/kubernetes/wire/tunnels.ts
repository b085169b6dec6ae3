/** Reaches the API through the control-plane machines, for an operator who has SSH and no kubeconfig. */
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { Agent } from 'node:https';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type TLSSocket } from 'node:tls';

import { BelayError } from '../../../domain/errors.ts';
import { abortable } from '../../abortable.ts';
import type { ApiAccess, Gateway } from '../../gateway.ts';
import { certificatesIn, keyIdOf } from '../../pem.ts';
import { connectionFailure } from './failures.ts';
import { type Agents, IDLE_TIMEOUT_MS, retire } from './pool.ts';

/** Every API server's certificate has this name, for the Service through which pods reach it. */
export const API_NAME = 'kubernetes.default.svc';

/** A machine that is down gives no error, so after this long the next one is tried in parallel. */
const HEAD_START_MS = 2_000;
const DIAL_TIMEOUT_MS = 60_000;
/** A login lasts a day. A hook that starts with one this old still has 18 hours. */
const RENEW_AFTER_MS = 6 * 3_600_000;

interface GatewayLogin {
  gateway: Gateway;
  login: ApiAccess;
}

export class Tunnels implements Agents {
  /** Known once a connection has been made. */
  clusterName: string | undefined;
  /** The gateway that answered most recently comes first. */
  #gateways: Gateway[];
  #agent: Agent;
  /** The CAs that have worked. The cluster's UID is checked only once, so a new CA must come beside one of these. */
  readonly #authorities = new Set<string>();
  #firstLogin: Promise<unknown> | undefined;
  readonly #logins = new Map<Gateway, ApiAccess>();
  #renewedAt = Date.now();
  readonly #closing = new AbortController();

  constructor(gateways: Gateway[]) {
    this.#gateways = gateways;
    this.#agent = this.#createAgent();
  }

  /** The first request waits for an SSH login, which has a longer deadline than a request. `#dial` reports a failure. */
  async agentFor(): Promise<Agent> {
    const { signal } = this.#closing;
    this.#renewIfDue();
    this.#firstLogin ??= Promise.any(this.#gateways.map(async (gateway) => gateway.logIn?.(signal))).catch(
      () => undefined,
    );
    await this.#firstLogin;
    return this.#agent;
  }

  /** Moves on to the next machine: an API server that is starting or stopping accepts connections, yet fails requests. */
  distrust(agent: unknown): void {
    const [current, ...others] = this.#gateways;
    if (agent !== this.#agent || !current) return;
    this.#replaceAgent();
    this.#gateways = [...others, current];
    this.#logins.delete(current);
  }

  /** The login from a machine whose API server has just answered. */
  async administrator(signal: AbortSignal): Promise<ApiAccess> {
    this.#renewIfDue();
    return (await this.#findLogin(signal)).login;
  }

  /** A bare connection to an API server of this cluster, for a program that speaks TLS itself. */
  async openStream(signal: AbortSignal): Promise<Duplex> {
    const { gateway, login } = await this.#findLogin(signal);
    return gateway.connect(login.host, login.port, signal);
  }

  close(): void {
    this.#closing.abort();
    this.#agent.destroy();
  }

  /** The API server checks the certificate at each request, so an open connection must not outlast it. */
  #renewIfDue(): void {
    if (Date.now() - this.#renewedAt < RENEW_AFTER_MS) return;
    this.#renewedAt = Date.now();
    this.#logins.clear();
    this.#replaceAgent();
  }

  #replaceAgent(): void {
    retire(this.#agent);
    this.#agent = this.#createAgent();
  }

  #createAgent(): Agent {
    const createConnection = (_: unknown, done: (error: unknown, socket?: Duplex) => void): void => {
      this.#dialAny().then(({ socket }) => done(null, socket), done);
    };
    return Object.assign(new Agent({ keepAlive: true, timeout: IDLE_TIMEOUT_MS }), { createConnection });
  }

  #findLogin(signal: AbortSignal): Promise<GatewayLogin> {
    return abortable(
      signal,
      this.#dialAny().then(({ socket, ...found }) => {
        socket.destroy();
        return found;
      }),
    );
  }

  async #dialAny(): Promise<GatewayLogin & { socket: TLSSocket }> {
    const decided = new AbortController();
    const deadline = setTimeout(() => decided.abort(), DIAL_TIMEOUT_MS);
    const signal = AbortSignal.any([decided.signal, this.#closing.signal]);

    let queue: Promise<unknown> = Promise.resolve();
    const attempts = this.#gateways.map((gateway) => {
      const attempt = queue.then(() => this.#dial(gateway, signal));
      const headStart = queue.then(() => sleep(HEAD_START_MS, undefined, { signal }));
      // The next gateway is tried when this one has failed, or after `HEAD_START_MS`.
      queue = Promise.race([attempt.then(() => headStart), headStart]).catch(() => undefined);
      return attempt;
    });
    try {
      const winner = await Promise.any(attempts);
      this.#gateways = [winner.gateway, ...this.#gateways.filter((gateway) => gateway !== winner.gateway)];
      for (const attempt of attempts) {
        attempt.then(({ socket }) => socket === winner.socket || socket.destroy()).catch(() => undefined);
      }
      return winner;
    } catch (error) {
      throw noneAnswered((error as AggregateError).errors as BelayError[]);
    } finally {
      clearTimeout(deadline);
      decided.abort();
    }
  }

  async #dial(gateway: Gateway, signal: AbortSignal): Promise<GatewayLogin & { socket: TLSSocket }> {
    let stream: Duplex | undefined;
    try {
      signal.throwIfAborted();
      const login = this.#logins.get(gateway) ?? (await gateway.readApiAccess(signal));
      this.#logins.set(gateway, login);
      const { host, port, clusterName, ...pems } = login;
      stream = await gateway.connect(host, port, signal);
      const socket = connect({ ...pems, socket: stream, servername: API_NAME, rejectUnauthorized: true });
      // Ignore later errors: this socket may lose the race, or fail, while no request is listening to it.
      await once(
        socket.on('error', () => undefined),
        'secureConnect',
        { signal },
      );
      this.#requireSameCluster(pems.ca);
      // During a rotation, the old CA vouches for the new one. A login from before knows only the old.
      const issuer = socket.getPeerCertificate(true).issuerCertificate as { raw: Buffer } | undefined;
      if (issuer) this.#authorities.add(keyIdOf(new X509Certificate(issuer.raw)));
      this.clusterName ??= clusterName;
      return { gateway, login, socket };
    } catch (error) {
      // Its CA may have been replaced. An API server that is merely down needs no new login.
      if (stream) this.#logins.delete(gateway);
      stream?.destroy();
      const { kind, message, details } =
        error instanceof BelayError ? error : connectionFailure('connect', 'its API server', error);
      // kubeadm may be rewriting admin.conf just now, so any failure but a refusal counts as temporary.
      throw new BelayError(kind === 'denied' ? kind : 'unreachable', `${gateway.name}: ${message}`, details);
    }
  }

  #requireSameCluster(ca: string): void {
    const ids = certificatesIn(ca).map(keyIdOf);
    if (this.#authorities.size === 0 || ids.some((id) => this.#authorities.has(id))) {
      for (const id of ids) this.#authorities.add(id);
      return;
    }
    throw new BelayError('denied', 'it belongs to another cluster, with another CA', {
      id: 'api-denied',
      remedy: "List only this cluster's machines in the inventory.",
    });
  }
}

/** A refusal is reported first, since a person can act on it. */
function noneAnswered(failures: BelayError[]): BelayError {
  const lead = failures.find(({ kind }) => kind === 'denied') ?? failures[0];
  const others = failures.filter((failure) => failure !== lead).map(({ message }) => message);
  return new BelayError(
    lead?.kind ?? 'unreachable',
    `no way to the API through SSH: ${lead?.message ?? ''}`,
    {
      ...lead?.details,
      seen: [...(lead?.details.seen ?? []), ...others],
    },
  );
}
