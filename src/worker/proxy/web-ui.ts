// The proxy's port for the Web UI. The UI's server bypasses the proxy to reach Temporal, so its responses are unsealed
// here. Signals and cancels, which a Temporal worker must act on, go through the relay instead.
import { once } from 'node:events';
import { type IncomingMessage, type ServerResponse, createServer, request as send } from 'node:http';
import type { Socket } from 'node:net';
import { json, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../domain/errors.ts';
import { BrowserLogin, refuse, sendingToken } from './browser-login.ts';
import type { Login } from './login.ts';
import type { Opener } from './opener.ts';
import { REFUSALS, type Relay } from './relay.ts';
import { methodOf } from './upstream.ts';

const SIGNAL_PATH = /^\/api\/v1\/namespaces\/([^/]+)\/workflows\/(.+)\/(?:signal\/([^/]+)|cancel)$/;

const REFUSED_PATHS = [
  [/\/batch-operations\//, REFUSALS.StartBatchOperation],
  [/\/workflows\/.+\/reset$/, REFUSALS.ResetWorkflowExecution],
] as const;
/** Longer than the Web UI's long polls. */
const IDLE_TIMEOUT_MS = 90_000;

interface WebUiOptions {
  login: Login;
  relay: Relay;
  opener: Opener;
  /** The address of the Web UI's server, as `http://HOST:PORT`. */
  upstreamUi: string;
  socketTables: number[];
}

export function webUiPort(options: WebUiOptions): (socket: Socket) => void {
  const login = new BrowserLogin(options.login.key, options.socketTables);
  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const url = login.admit(request, response);
    if (!url) return;
    const refused = REFUSED_PATHS.find(([path]) => request.method === 'POST' && path.test(url.pathname));
    const signal = request.method === 'POST' && SIGNAL_PATH.exec(url.pathname);
    if (refused) refuse(response, 400, refused[1] ?? '');
    else if (signal) await relaySignal(options, signal, request, response);
    else await forward(options, url, request, response);
  };
  const server = createServer((request, response) => {
    answer(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else refuse(response, 502, messageOf(error));
    });
  });
  server.setTimeout(IDLE_TIMEOUT_MS);
  return (socket) => server.emit('connection', socket);
}

async function relaySignal(
  { relay }: WebUiOptions,
  path: (string | undefined)[],
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [, namespace, workflowId, signalName] = path.map((part) => part && decodeURIComponent(part));
  const method = methodOf(signalName ? 'SignalWorkflowExecution' : 'RequestCancelWorkflowExecution');
  const body = (await json(request)) as { identity?: string };
  const signal = { ...body, namespace, workflowExecution: { workflowId }, signalName };
  await relay.call(method, method.request.fromObject({ ...signal, identity: body.identity || 'webui' }));
  response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
}

async function forward(
  { opener, upstreamUi }: WebUiOptions,
  { pathname, search }: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { authorization: _token, 'accept-encoding': _encodings, ...headers } = request.headers;
  const onward = send(upstreamUi, { method: request.method, path: pathname + search, headers });
  // End the Web UI's long poll when the browser closes the connection.
  response.once('close', () => onward.destroy());
  const [[answer]] = (await Promise.all([once(onward, 'response'), pipeline(request, onward)])) as [
    [IncomingMessage],
    unknown,
  ];

  const { 'content-length': _length, ...answerHeaders } = answer.headers;
  response.writeHead(answer.statusCode ?? 502, answerHeaders);
  const { 'content-type': type = '', 'content-security-policy': policy } = answer.headers;
  if (pathname.startsWith('/api/') && type.includes('json'))
    response.end(opener.openJson(await text(answer)));
  // A page with a security policy header is framed Markdown. It makes no API calls, so it needs no token.
  else if (type.includes('html') && !policy) response.end(sendingToken(await text(answer)));
  else await pipeline(answer, response);
}
