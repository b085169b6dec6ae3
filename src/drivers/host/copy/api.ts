/** Requests to the copy's programs. They go through curl on the node, since only the node can enter the copy's network. */
import { parseJson } from '../../../domain/json.ts';
import type { Remote } from '../remote.ts';

export interface Request {
  /** A path of the API server, asked as its administrator; or a whole URL, asked with no credentials. */
  url: string;
  method?: string;
  accept?: string;
  /** Sent as JSON, and in a PATCH as a merge patch. */
  body?: object;
}

export interface Response {
  /** 0 if nothing answered. */
  status: number;
  text: string;
  json: unknown;
}

/** This many pages of a list fit into one answer from the node. */
const AT_ONCE = 25;
const END = /\nbelay-status=(\d+)\n/;

export class CopyApi {
  constructor(
    private readonly remote: Remote,
    readonly server: string,
  ) {}

  async ask(request: Request): Promise<Response> {
    const [response] = await this.askEach([request], (each) => each);
    return response?.[1] ?? responseOf('', '0');
  }

  /** Makes one request for each item, in order. */
  async askEach<Item>(items: Item[], requestOf: (item: Item) => Request): Promise<[Item, Response][]> {
    const responses: [Item, Response][] = [];
    for (let from = 0; from < items.length; from += AT_ONCE) {
      const some = items.slice(from, from + AT_ONCE);
      const input = some.map((item) => this.configOf(requestOf(item))).join('\nnext\n');
      const parts = (
        await this.remote.call(['ask_copy'], { input, what: 'a call to the copy' })
      ).stdout.split(END);
      responses.push(
        ...some.map((item, at): [Item, Response] => [item, responseOf(parts[2 * at], parts[2 * at + 1])]),
      );
    }
    return responses;
  }

  private configOf({ url, method = 'GET', accept = 'application/json', body }: Request): string {
    const isOfApi = url.startsWith('/');
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const options: [string, string | false | undefined][] = [
      ['url', isOfApi ? this.server + url : url],
      ['request', method],
      ['header', `accept: ${accept}`],
      ['header', body && `content-type: ${type}`],
      ['data-raw', body && JSON.stringify(body)],
      ['cert', isOfApi && './admin.crt'],
      ['key', isOfApi && './admin.key'],
      // The API server indents its answers for curl.
      ['user-agent', 'belay'],
      ['max-time', isOfApi ? '70' : '5'],
      ['noproxy', '*'],
      ['write-out', '\nbelay-status=%{http_code}\n'],
    ];
    const lines = options.flatMap(([name, value]) => (value ? `${name} = ${JSON.stringify(value)}` : []));
    // Nothing else is on the copy's network, so there is no server to tell it from.
    return ['silent', 'globoff', 'insecure', ...lines].join('\n');
  }
}

function responseOf(text = '', status = '0'): Response {
  return { status: Number(status), text, json: parseJson(text) };
}
