import http from 'node:http';
import https from 'node:https';
import { addAbortSignal, type Readable } from 'node:stream';

import { BelayError } from '../../../domain/errors.ts';
import { formatDuration } from '../../../domain/format.ts';
import { abortable } from '../../abortable.ts';
import type { User } from '../kubeconfig/target.ts';
import { Credentials } from './credentials.ts';
import {
  type Answer,
  connectionFailure,
  isDenial,
  readRefusal,
  RefusedError,
  unreachable,
} from './failures.ts';
import { type Agents, dropIdleSockets } from './pool.ts';
import { storesNothing, waitingOutThrottling } from './throttling.ts';

export interface ApiRequest {
  /** For messages: `cordon node w1`. */
  operation: string;
  method: string;
  url: string;
  headers: http.OutgoingHttpHeaders;
  body?: string;
  timeoutMs: number;
}

export interface Destination {
  url: string;
  /** For messages. */
  server: string;
  user: User;
  agents: Agents;
}

/** Many times the size of the largest page of a list, or of a large cluster's metrics. */
const LARGEST_ANSWER_MIB = 256;

/** A kept-alive connection that the other side had closed before we wrote to it. */
class DeadSocketError extends Error {}

/**
 * Sends one request to the API, and returns a successful answer in time or throws a BelayError.
 *
 * client-node's own HTTP library has no limit on an answer's size, follows redirects, and quotes answers in errors.
 */
export class Transport {
  readonly #credentials: Credentials;
  #closed = false;

  constructor(
    readonly destination: Destination,
    pluginTimeoutMs: number,
  ) {
    this.#credentials = new Credentials(destination.user, pluginTimeoutMs);
  }

  async send(request: ApiRequest, callerSignal: AbortSignal): Promise<Answer> {
    callerSignal.throwIfAborted();
    this.#requireOpen(request);
    // A signal of its own, so that a drain's many requests do not pile listeners on the caller's.
    const credential = await this.#credentials.current(AbortSignal.any([callerSignal]));

    const headers = {
      ...request.headers,
      ...this.destination.user.impersonation,
      ...(credential.authorization && { authorization: credential.authorization }),
      ...(request.body && { 'content-length': Buffer.byteLength(request.body) }),
      'user-agent': 'belay',
    };
    const ask = async (): Promise<Answer & { agent: http.Agent }> => {
      this.#requireOpen(request);
      const agent = await abortable(
        AbortSignal.any([callerSignal]),
        this.destination.agents.agentFor(credential.certificate),
      );
      this.#requireOpen(request);
      return { ...(await this.#inTime({ ...request, headers }, agent, callerSignal)), agent };
    };
    const { agent, ...answer } = await (storesNothing(request)
      ? waitingOutThrottling(ask, AbortSignal.any([callerSignal]))
      : ask());
    if (answer.code < 300) return answer;

    const refusal = readRefusal(answer, credential.authorization?.replace(/^\w+ /, ''));
    if (!isDenial(refusal)) {
      if (answer.code >= 500 || answer.code === 401 || answer.code === 403)
        this.destination.agents.distrust?.(agent);
      if (answer.code === 401) this.#credentials.forget(credential);
    }
    throw new RefusedError(request.operation, this.destination.server, refusal);
  }

  close(): void {
    this.#closed = true;
    this.#credentials.close();
    this.destination.agents.close();
  }

  async #inTime(request: ApiRequest, agent: http.Agent, callerSignal: AbortSignal): Promise<Answer> {
    const { operation, timeoutMs } = request;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    const signal = AbortSignal.any([callerSignal, deadline.signal]);
    try {
      return await exchange(request, agent, signal).catch((error: unknown) => {
        // A write may have arrived before the connection broke. Only a read is safe to repeat.
        if (!(error instanceof DeadSocketError) || request.method !== 'GET' || this.#closed) throw error;
        dropIdleSockets(agent);
        return exchange(request, agent, signal);
      });
    } catch (error) {
      callerSignal.throwIfAborted();
      // The idle connections are probably dead too, and each would cost a later request its whole deadline.
      dropIdleSockets(agent);
      this.destination.agents.distrust?.(agent);
      throw deadline.signal.aborted
        ? unreachable(operation, this.destination.server, `timed out after ${formatDuration(timeoutMs)}`)
        : connectionFailure(operation, this.destination.server, error);
    } finally {
      clearTimeout(timer);
    }
  }

  #requireOpen({ operation }: ApiRequest): void {
    if (!this.#closed) return;
    throw new BelayError('unreachable', `${operation}: the connection to the API has been closed`, {
      id: 'api-unreachable',
      remedy: 'Try again.',
    });
  }
}

function exchange(request: ApiRequest, agent: http.Agent, signal: AbortSignal): Promise<Answer> {
  const { url, method, headers, body } = request;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const outgoing = (url.startsWith('https:') ? https : http).request(url, { method, headers, agent });

    // The request's own `signal` option is not used, since it has no effect until a proxy has provided a socket.
    const abort = (): void => {
      reject(new Error('aborted'));
      outgoing.destroy();
    };
    signal.addEventListener('abort', abort);
    outgoing.on('close', () => signal.removeEventListener('abort', abort));

    outgoing.on('error', (error: NodeJS.ErrnoException) => {
      const dead = outgoing.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
      reject(dead ? new DeadSocketError(error.message) : error);
    });
    const read = (incoming: http.IncomingMessage, source: Readable, chunks: Buffer[]): void => {
      const {
        statusCode: code = 0,
        headers: { 'content-type': contentType = '', 'retry-after': retryAfter },
      } = incoming;
      let bytes = 0;
      source.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        if ((bytes += chunk.length) <= LARGEST_ANSWER_MIB * 2 ** 20) return;
        const remedy = 'Check that what answers there is the Kubernetes API.';
        reject(new BelayError('blocked', `the answer is larger than ${LARGEST_ANSWER_MIB} MiB`, { remedy }));
        source.destroy();
      });
      source.on('error', () => reject(new Error('the answer was cut off')));
      source.on('end', () => resolve({ code, contentType, retryAfter, body: Buffer.concat(chunks) }));
    };
    outgoing.on('response', (incoming) => read(incoming, incoming, []));
    // The request is over then, and no longer owns the socket.
    outgoing.on('upgrade', (incoming, socket, head) => {
      read(incoming, addAbortSignal(signal, socket), [head]);
      socket.on('end', () => socket.destroy());
    });
    outgoing.end(body);
  });
}
