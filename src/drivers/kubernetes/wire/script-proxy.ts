/** Lets a script's kubectl reach the API through the Temporal worker's SSH connections. */
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline, type Duplex } from 'node:stream';

import { accessBy, inBase64, type ScriptAccess } from '../kubeconfig/sole-context.ts';
import { API_NAME, type Tunnels } from './tunnels.ts';

/** There is no kubeconfig of the user's to take a name from. */
export const TUNNEL_CONTEXT = 'belay';

/** The proxy has a password, since every account can reach loopback. It connects only to the API. */
export async function accessThrough(tunnels: Tunnels, signal: AbortSignal): Promise<ScriptAccess> {
  const { ca, cert, key } = await tunnels.administrator(signal);
  const password = randomBytes(24).toString('hex');
  const login = Buffer.from(`Basic ${Buffer.from(`belay:${password}`).toString('base64')}`);
  const closing = new AbortController();

  async function forward({ headers }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    client.on('error', () => undefined);
    const refuse = (status: string): void => void client.end(`HTTP/1.1 ${status}\r\n\r\n`);
    const offered = Buffer.from(headers['proxy-authorization'] ?? '');
    if (offered.length !== login.length || !timingSafeEqual(offered, login)) {
      refuse('407 Proxy Authentication Required');
      return;
    }
    const api = await tunnels.openStream(closing.signal).catch(() => undefined);
    if (!api) {
      refuse('502 No API server answers through SSH');
      return;
    }
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.unshift(head);
    pipeline(client, api, client, () => undefined);
  }

  const proxy = createServer((_, response) => response.writeHead(405).end());
  const clients = new Set<Duplex>();
  proxy.on('connection', (client) => clients.add(client.once('close', () => clients.delete(client))));
  proxy.on('connect', (request, client, head) => void forward(request, client, head));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');

  const { context, secrets } = accessBy({
    name: TUNNEL_CONTEXT,
    cluster: {
      server: `https://${API_NAME}`,
      'certificate-authority-data': inBase64(ca),
      'proxy-url': `http://belay:${password}@127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    },
    user: { 'client-certificate-data': inBase64(cert), 'client-key-data': inBase64(key) },
  });
  return {
    context,
    secrets: [...secrets, password],
    close() {
      closing.abort();
      proxy.close();
      for (const client of clients) client.destroy();
    },
  };
}
