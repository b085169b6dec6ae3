import { STATUS_CODES } from 'node:http';
import { unescape } from 'node:querystring';
import { request, type Dispatcher } from 'undici';
import { messageOf } from '../../domain/errors.ts';
import { isLoopback } from '../../domain/integrations/integrations.ts';
import { proxyAwareDispatcher } from './proxy.ts';
import { DownloadError, mirrorPathOf, type Retryability, type Source } from './source.ts';

const MAX_REDIRECTS = 10;
const REDIRECT = [301, 302, 303, 307, 308];
const MISSING = [404, 410];
/** A gateway's ways of saying that it could not reach the source. */
const UNREACHABLE = [502, 503, 504];
const PASSING = [408, 429, 500];

/** The official sites, or a mirror of them on a web server. */
export class HttpSource implements Source {
  readonly #mirror: URL | undefined;
  #dispatcher: Dispatcher | undefined;

  constructor(mirror?: URL) {
    this.#mirror = mirror;
  }

  locate(url: string): string {
    const { origin, pathname } = this.#addressOf(url);
    return `${origin}${pathname}`;
  }

  async *read(url: string, signal: AbortSignal): AsyncGenerator<Buffer, void> {
    try {
      const { statusCode, body } = await this.#follow('GET', url, signal);
      if (statusCode !== 200) {
        await body.dump();
        throw this.#refused(url, statusCode);
      }
      yield* body;
    } catch (error) {
      throw error instanceof DownloadError ? error : this.#broken(url, error);
    }
  }

  /** Throws only for 404 or 410, since some servers refuse HEAD for a file that they would serve. */
  async confirm(url: string, signal: AbortSignal): Promise<void> {
    const response = await this.#follow('HEAD', url, signal).catch(() => undefined);
    await response?.body.dump();
    if (response && MISSING.includes(response.statusCode)) throw this.#refused(url, response.statusCode);
  }

  addressForNodes(url: string): string | undefined {
    const { href, username } = this.#addressOf(url);
    return username || isLoopback(href) ? undefined : this.locate(url);
  }

  list(): Promise<string[]> {
    return Promise.resolve([]);
  }

  async close(): Promise<void> {
    await this.#dispatcher?.destroy();
  }

  #addressOf(url: string): URL {
    if (!this.#mirror) return new URL(url);
    const address = new URL(this.#mirror);
    address.pathname = `${address.pathname.replace(/\/+$/, '')}/${mirrorPathOf(url)}`;
    return address;
  }

  async #follow(method: 'GET' | 'HEAD', url: string, signal: AbortSignal): Promise<Dispatcher.ResponseData> {
    const dispatcher = (this.#dispatcher ??= proxyAwareDispatcher());
    const first = this.#addressOf(url);
    let address = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
      const { origin, pathname, search } = address;
      // The mirror's password is for the mirror, not for wherever it points.
      const headers = { 'user-agent': 'belay', ...(origin === first.origin && basicAuthOf(first)) };
      const response = await request(`${origin}${pathname}${search}`, {
        method,
        headers,
        dispatcher,
        signal,
      });
      const { location } = response.headers;
      if (!REDIRECT.includes(response.statusCode) || typeof location !== 'string') return response;

      await response.body.dump();
      const next = new URL(location, address);
      // Checksums use this code too, so over plain http an attacker could swap both a file and its checksum.
      if (next.protocol !== 'https:' && next.protocol !== address.protocol) {
        throw this.#failed(url, 'it redirects to an address that is not https', 'lasting');
      }
      address = next;
    }
    throw this.#failed(url, `it redirects more than ${MAX_REDIRECTS} times`, 'lasting');
  }

  #refused(url: string, status: number): DownloadError {
    const answer = `HTTP ${status} ${STATUS_CODES[status] ?? ''}`.trim();
    if (MISSING.includes(status)) {
      const remedy = this.#mirror
        ? `copy ${url} to that place in the mirror`
        : 'check that this version has been released for this architecture';
      return new DownloadError('download-missing', `there is no ${this.locate(url)} (${answer})`, remedy);
    }
    if (this.#mirror && (status === 401 || status === 403)) {
      return this.#failed(
        url,
        answer,
        'lasting',
        "check the mirror's credentials, and that it holds this file",
      );
    }
    if (UNREACHABLE.includes(status)) return this.#failed(url, answer, 'unreachable');
    return this.#failed(url, answer, PASSING.includes(status) ? 'passing' : 'lasting');
  }

  #broken(url: string, error: unknown): DownloadError {
    const code = String((error as { code?: unknown }).code);
    // When both IPv4 and IPv6 fail, the error has a code and no message.
    const cause = messageOf(error) || code;
    if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
      const remedy = "check the server's certificate; for a private CA, name its file in NODE_EXTRA_CA_CERTS";
      return this.#failed(url, cause, 'lasting', remedy);
    }
    return this.#failed(url, cause, 'unreachable');
  }

  #failed(url: string, cause: string, retryability: Retryability, remedy?: string): DownloadError {
    const usual = this.#mirror
      ? 'check --mirror, and HTTP_PROXY, HTTPS_PROXY and NO_PROXY'
      : 'check the network and HTTPS_PROXY, or use --mirror';
    const message = `cannot download ${this.locate(url)}: ${cause}`;
    return new DownloadError('download-failed', message, remedy ?? usual, retryability);
  }
}

function basicAuthOf({ username, password }: URL): { authorization?: string } {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}` };
}
