/** Requests that curl makes on a control-plane node: to its API server, or to the programs of its copy. */
import { z } from 'zod';
import { asEvidence } from '../../domain/diagnosis/evidence.ts';
import { BelayError } from '../../domain/errors.ts';
import { parseJson } from '../../domain/json.ts';
import type { Remote } from './remote.ts';
import { text } from './shapes.ts';

export interface Request {
  /** A path of the API server, asked as its administrator; or a whole URL, asked with no credentials. */
  url: string;
  method?: string;
  accept?: string;
  /** Sent as JSON, and in a PATCH as a merge patch unless `type` names another. */
  body?: object;
  type?: string;
  /** Asks in the name of this node's kubelet. */
  asNode?: string;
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

export class NodeApi {
  constructor(
    private readonly remote: Remote,
    readonly server: string,
    private readonly call: 'ask_as_admin' | 'ask_copy',
  ) {}

  static async asAdmin(remote: Remote): Promise<NodeApi> {
    const { server } = await remote.ask(['admin_server'], z.object({ server: text }));
    return new NodeApi(remote, server.replace(/\/$/, ''), 'ask_as_admin');
  }

  async ask(request: Request): Promise<Response> {
    const [response] = await this.askEach([request], (each) => each);
    return response?.[1] ?? responseOf();
  }

  /** Makes one request for each item, in order. */
  async askEach<Item>(items: Item[], requestOf: (item: Item) => Request): Promise<[Item, Response][]> {
    const responses: [Item, Response][] = [];
    for (let from = 0; from < items.length; from += AT_ONCE) {
      const some = items.slice(from, from + AT_ONCE);
      const input = some.map((item) => this.configOf(requestOf(item))).join('\nnext\n');
      const parts = (await this.remote.call([this.call], { input, what: 'a call to the API' })).stdout.split(
        END,
      );
      responses.push(
        ...some.map((item, at): [Item, Response] => [item, responseOf(parts[2 * at], parts[2 * at + 1])]),
      );
    }
    return responses;
  }

  private configOf(request: Request): string {
    const { url, method = 'GET', accept = 'application/json', body, asNode } = request;
    const isOfApi = url.startsWith('/');
    const type = request.type ?? (method === 'PATCH' ? 'application/merge-patch+json' : 'application/json');
    const options: [string, string | false | undefined][] = [
      ['url', isOfApi ? this.server + url : url],
      ['request', method],
      ['header', `accept: ${accept}`],
      ['header', body && `content-type: ${type}`],
      ['header', asNode && `impersonate-user: system:node:${asNode}`],
      ['header', asNode && 'impersonate-group: system:nodes'],
      ['cacert', './ca.crt'],
      ['cert', isOfApi && './admin.crt'],
      ['key', isOfApi && './admin.key'],
      // The API server indents its answers for curl.
      ['user-agent', 'belay'],
      ['max-time', isOfApi ? '70' : '5'],
      ['noproxy', '*'],
      ['write-out', '\nbelay-status=%{http_code}\n'],
    ];
    const lines = options.flatMap(([name, value]) => (value ? `${name} = ${JSON.stringify(value)}` : []));
    if (body) lines.push(`body ${JSON.stringify(body)}`);
    // Nothing else is on the copy's network, and its probes have certificates that no CA has signed.
    return ['silent', 'globoff', ...(this.call === 'ask_copy' ? ['insecure'] : []), ...lines].join('\n');
  }
}

function responseOf(text = '', status = '0'): Response {
  return { status: Number(status), text, json: parseJson(text) };
}

export function messageIn({ json }: Response): string | undefined {
  return z.object({ message: z.string() }).safeParse(json).data?.message;
}

/** An error quotes only the server's message, since any other text may be half of an object. */
export function parsed<Answer>(shape: z.ZodType<Answer>, response: Response, what: string): Answer {
  const { status, json } = response;
  const answer = status === 200 || status === 201 ? shape.safeParse(json).data : undefined;
  if (answer !== undefined) return answer;
  const seen = [messageIn(response) ?? []].flat().map(asEvidence);
  // An API server that has just started may still refuse its administrator.
  const kind = [0, 401, 403, 429].includes(status) || status >= 500 ? 'unreachable' : 'undecided';
  throw new BelayError(kind, `the API server answers ${status || 'nothing'} for ${what}`, { seen });
}
