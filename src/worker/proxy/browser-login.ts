// The Web UI's login. A ticket gives a browser two secrets: a cookie for the UI's pages and scripts, and a token for
// the data. A cookie is not enough for the data, because a browser sends it to every port of 127.0.0.1, including
// another account's. Local storage, which holds the token, is separate for each port.
import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { accountOf } from './peers.ts';
import { isSameSecret } from './same-secret.ts';
import { TICKET_PARAMETER, Tickets } from './tickets.ts';

/** Any port is allowed, since an SSH tunnel may forward the Web UI to a different one. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;
const DATA_PATH = /^\/api\//;
const PAGE_METHODS = ['GET', 'HEAD'];

const HOW_TO_LOG_IN =
  'Run `belay status`, and open the link that it prints. Each link logs one browser in, within an hour, for the account that ran belay.';

const SEND_TOKEN = `<script>{
  const send = fetch;
  window.fetch = (...what) => {
    const request = new Request(...what);
    if (new URL(request.url).origin === location.origin)
      request.headers.set('authorization', 'Bearer ' + localStorage.belayToken);
    return send(request);
  };
}</script>`;

/** Makes a Web UI page send the token. The script goes before the page's security policy, which would block it. */
export function sendingToken(page: string): string {
  return page.replace('<head>', `<head>${SEND_TOKEN}`);
}

export class BrowserLogin {
  readonly #tickets: Tickets;
  readonly #cookie = `belay-${randomBytes(4).toString('hex')}=${randomBytes(16).toString('hex')}`;
  readonly #token = randomBytes(32).toString('hex');

  constructor(
    loginKey: string,
    private readonly socketTables: number[],
  ) {
    this.#tickets = new Tickets(loginKey);
  }

  /** Returns the URL if the request is the owner's. Answers any other request itself, and returns undefined. */
  admit(request: IncomingMessage, response: ServerResponse): URL | undefined {
    const { host = '', origin = `http://${host}`, cookie = '', authorization = '' } = request.headers;
    if (!LOOPBACK_HOST.test(host) || origin !== `http://${host}`) {
      refuse(response, 403, "belay's Web UI answers only its own pages, at 127.0.0.1 or localhost.");
      return undefined;
    }

    const url = new URL(`http://${host}${request.url ?? ''}`);
    const ticket = url.searchParams.get(TICKET_PARAMETER) ?? '';
    if (this.#tickets.redeem(ticket, () => accountOf(request.socket, this.socketTables))) {
      this.#logIn(response);
      return undefined;
    }
    const isPage = PAGE_METHODS.includes(request.method ?? '') && !DATA_PATH.test(plainPathOf(url));
    const isOwner = isPage
      ? cookie.split('; ').some((each) => isSameSecret(each, this.#cookie))
      : isSameSecret(authorization, `Bearer ${this.#token}`);
    if (isOwner) return url;
    refuse(response, 401, `This browser is not logged in. ${HOW_TO_LOG_IN}`);
    return undefined;
  }

  #logIn(response: ServerResponse): void {
    response
      .writeHead(200, {
        'content-type': 'text/html',
        'cache-control': 'no-store',
        'set-cookie': `${this.#cookie}; Path=/; HttpOnly; SameSite=Lax`,
      })
      .end(
        `<script>localStorage.belayToken = '${this.#token}'; location.replace(location.href.split('?')[0])</script>`,
      );
  }
}

/** The path, normalised as the Web UI's server might read it. */
function plainPathOf({ pathname }: URL): string {
  return decodeURIComponent(pathname).replace(/\/+/g, '/').toLowerCase();
}

export function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ message }));
}
