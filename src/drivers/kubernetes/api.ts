import { randomBytes } from 'node:crypto';

import {
  AdmissionregistrationV1Api,
  AppsV1Api,
  AuthorizationV1Api,
  CoordinationV1Api,
  CoreV1Api,
  createConfiguration,
  PatchStrategy,
  PolicyV1Api,
  type RequestContext,
  ResponseContext,
  SelfDecodingBody,
  ServerConfiguration,
  setHeaderOptions,
  wrapHttpLibrary,
} from '@kubernetes/client-node';

import { BelayError } from '../../domain/errors.ts';
import { parseJson } from '../../domain/json.ts';
import { type Answer, refusalOf, unreachable } from './wire/failures.ts';
import type { ApiRequest, Transport } from './wire/transport.ts';

export interface Clients {
  core: CoreV1Api;
  apps: AppsV1Api;
  coordination: CoordinationV1Api;
  policy: PolicyV1Api;
  admission: AdmissionregistrationV1Api;
  authorization: AuthorizationV1Api;
}

export interface Timeouts {
  requestMs: number;
  pageMs: number;
  pluginMs: number;
}

interface Paging {
  limit: number;
  _continue?: string;
}

interface Page<Item> {
  items?: Item[];
  metadata?: { _continue?: string };
}

interface SentPage {
  items?: object[];
  metadata?: { continue?: string };
}

export const KUBE_SYSTEM = 'kube-system';

/** With `metadata.resourceVersion` in the patch, the write is a compare-and-swap. */
export const MERGE_PATCH = setHeaderOptions('Content-Type', PatchStrategy.MergePatch);

const PAGE_SIZE = 500;
// Kubernetes supports 150,000 pods, which is 300 pages.
const MAX_PAGES = 10_000;
const MAX_LIST_RESTARTS = 3;
const NOT_KUBERNETES = 'what answers there is not a Kubernetes API';

/** client-node's typed clients over our transport, for one caller. */
export class Api {
  constructor(
    private readonly transport: Transport,
    private readonly timeouts: Timeouts,
    private readonly signal: AbortSignal,
    /** Awaited before each request. */
    private readonly guard?: () => Promise<void>,
  ) {}

  call<T>(operation: string, request: (clients: Clients) => Promise<T>): Promise<T> {
    return this.#call(operation, this.timeouts.requestMs, request);
  }

  /** For a path that answers in plain text. */
  async text(operation: string, path: string): Promise<string> {
    const request = await this.#getRequest(operation, path, this.timeouts.pageMs);
    return (await this.transport.send(request, this.signal)).body.toString();
  }

  /** Opens a WebSocket, and returns all that the server sends until it closes. A server's frames hold their text as it is. */
  async stream(operation: string, path: string): Promise<string> {
    const request = await this.#getRequest(operation, path, this.timeouts.pageMs, {
      connection: 'Upgrade',
      upgrade: 'websocket',
      'sec-websocket-version': '13',
      'sec-websocket-key': randomBytes(16).toString('base64'),
      'sec-websocket-protocol': 'v4.channel.k8s.io',
    });
    return (await this.transport.send(request, this.signal)).body.toString();
  }

  /** For a kind that client-node has no model of. */
  async readAsSent(operation: string, path: string, accept?: string): Promise<unknown> {
    const object = await this.#getJson(operation, path, this.timeouts.requestMs, accept);
    if (object === undefined) throw this.#notKubernetes(operation);
    return object;
  }

  /** For a kind that client-node has no model of. */
  async write(
    operation: string,
    method: string,
    path: string,
    contentType: string,
    object: object,
  ): Promise<unknown> {
    const headers = { accept: 'application/json', 'content-type': contentType };
    const request = await this.#getRequest(operation, path, this.timeouts.pageMs, headers);
    const answer = await this.#askForObject({ ...request, method, body: JSON.stringify(object) });
    return parseJson(answer.body.toString());
  }

  list<Item, T>(
    operation: string,
    request: (clients: Clients, paging: Paging) => Promise<Page<Item>>,
    map: (item: Item) => T,
  ): Promise<T[]> {
    const read = (paging: Paging): Promise<Page<Item>> =>
      this.#call(operation, this.timeouts.pageMs, (clients) => request(clients, paging));
    return this.#pages(operation, read, map);
  }

  /**
   * Lists objects as the API sent them, since copying them into client-node's models takes longer than parsing
   * them does. So times stay strings, and keys such as `default` are not renamed.
   */
  listAsSent<T>(
    operation: string,
    path: string,
    query: Record<string, string>,
    map: (item: object) => T,
  ): Promise<T[]> {
    const read = async ({ limit, _continue: token }: Paging): Promise<Page<object>> => {
      const search = new URLSearchParams({
        ...query,
        limit: String(limit),
        ...(token && { continue: token }),
      });
      const url = `${path}?${search.toString()}`;
      const page = (await this.#getJson(operation, url, this.timeouts.pageMs)) as SentPage | undefined;
      return { items: page?.items, metadata: { _continue: page?.metadata?.continue } };
    };
    return this.#pages(operation, read, map);
  }

  /** Each page shrinks through `map` before the next is fetched: a big cluster's pods run to gigabytes. */
  async #pages<Item, T>(
    operation: string,
    read: (paging: Paging) => Promise<Page<Item>>,
    map: (item: Item) => T,
  ): Promise<T[]> {
    let results: T[] = [];
    let token: string | undefined;
    let restarts = 0;
    for (let pages = 0; pages < MAX_PAGES && restarts <= MAX_LIST_RESTARTS; pages++) {
      try {
        const page = await read({ limit: PAGE_SIZE, _continue: token });
        if (!Array.isArray(page.items)) throw this.#notKubernetes(operation);
        for (const item of page.items) results.push(map(item));
        token = page.metadata?._continue;
        if (!token) return results;
      } catch (error) {
        // On 410, etcd has compacted the revision of the earlier pages, so the list starts again.
        if (refusalOf(error)?.code !== 410) throw error;
        [results, token, restarts] = [[], undefined, restarts + 1];
      }
    }
    throw new BelayError('unreachable', `${operation}: the list kept expiring, or never came to an end`, {
      id: 'api-unreachable',
      remedy: 'Check the load on the API server and etcd.',
    });
  }

  async #call<T>(
    operation: string,
    timeoutMs: number,
    request: (clients: Clients) => Promise<T>,
  ): Promise<T> {
    await this.guard?.();
    const configuration = createConfiguration({
      baseServer: new ServerConfiguration(this.transport.destination.url, {}),
      httpApi: wrapHttpLibrary({ send: (context) => this.#send(operation, timeoutMs, context) }),
    });
    try {
      return await request({
        core: new CoreV1Api(configuration),
        apps: new AppsV1Api(configuration),
        coordination: new CoordinationV1Api(configuration),
        policy: new PolicyV1Api(configuration),
        admission: new AdmissionregistrationV1Api(configuration),
        authorization: new AuthorizationV1Api(configuration),
      });
    } catch (error) {
      throw error instanceof SyntaxError ? this.#notKubernetes(operation) : error;
    }
  }

  async #send(operation: string, timeoutMs: number, context: RequestContext): Promise<ResponseContext> {
    const body = context.getBody();
    const answer = await this.#askForObject({
      operation,
      timeoutMs,
      method: context.getHttpMethod(),
      url: context.getUrl(),
      headers: context.getHeaders(),
      body: typeof body === 'string' ? body : undefined,
    });
    const headers = { 'content-type': answer.contentType };
    return new ResponseContext(answer.code, headers, new SelfDecodingBody(Promise.resolve(answer.body)));
  }

  async #getRequest(operation: string, path: string, timeoutMs: number, headers = {}): Promise<ApiRequest> {
    await this.guard?.();
    return { operation, timeoutMs, method: 'GET', url: this.transport.destination.url + path, headers };
  }

  async #getJson(
    operation: string,
    path: string,
    timeoutMs: number,
    accept = 'application/json',
  ): Promise<unknown> {
    const request = await this.#getRequest(operation, path, timeoutMs, { accept });
    return parseJson((await this.#askForObject(request)).body.toString());
  }

  async #askForObject(request: ApiRequest): Promise<Answer> {
    const answer = await this.transport.send(request, this.signal);
    const isObject = answer.body.toString('utf8', 0, 1) === '{';
    if (isObject && answer.contentType.startsWith('application/json')) return answer;
    throw this.#notKubernetes(request.operation);
  }

  #notKubernetes(operation: string): BelayError {
    return unreachable(operation, this.transport.destination.server, NOT_KUBERNETES);
  }
}
