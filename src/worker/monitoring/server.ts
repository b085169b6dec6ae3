import { once } from 'node:events';
import { type IncomingMessage, createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { BelayError, messageOf } from '../../domain/errors.ts';
import type { Health } from './health.ts';
import type { Metrics } from './metrics.ts';

export interface ListenAddress {
  host: string;
  /** 0 picks any free port. */
  port: number;
}

interface MonitoringServer {
  url: string;
  close(): void;
}

interface Reply {
  status: number;
  body: string;
  headers?: Record<string, string>;
}

const LISTEN_FAILURES: Record<string, string | undefined> = {
  EADDRINUSE: 'another program has that port',
  EADDRNOTAVAIL: 'this machine has no such address',
  EACCES: 'this user may not listen on that port',
  ENOTFOUND: 'that name is not known',
};

/** Serves /metrics and /healthz. */
export async function serveMonitoring(
  address: ListenAddress,
  health: Health,
  metrics: Metrics,
): Promise<MonitoringServer> {
  const server = createServer((request, response) => {
    void replyTo(request, health, metrics)
      .catch((error: unknown): Reply => ({ status: 500, body: `${messageOf(error)}\n` }))
      .then(({ status, body, headers }) => {
        response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', ...headers }).end(body);
      });
  });
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    const reason = LISTEN_FAILURES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new BelayError('bad-input', `cannot listen on ${authorityOf(address)}: ${reason}`, {
      remedy: 'Give --listen another address.',
    });
  }
  return {
    url: `http://${authorityOf({ ...address, port: (server.address() as AddressInfo).port })}`,
    close: () => server.close().closeAllConnections(),
  };
}

async function replyTo(
  { method, url = '' }: IncomingMessage,
  health: Health,
  metrics: Metrics,
): Promise<Reply> {
  if (method !== 'GET' && method !== 'HEAD')
    return { status: 405, body: '', headers: { allow: 'GET, HEAD' } };
  switch (url.split('?')[0]) {
    case '/metrics':
      return {
        status: 200,
        body: await metrics.exposition(),
        headers: { 'content-type': metrics.contentType },
      };
    case '/healthz': {
      const complaint = health.complaint();
      return { status: complaint === undefined ? 200 : 503, body: `${complaint ?? 'ok'}\n` };
    }
    default:
      return { status: 404, body: 'Only /metrics and /healthz are served.\n' };
  }
}

function authorityOf({ host, port }: ListenAddress): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
