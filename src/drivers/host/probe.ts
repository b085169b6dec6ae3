/** Checks the health of a control-plane component at its own port. */
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { z } from 'zod';
import { BelayError } from '../../domain/errors.ts';
import { withLongerRetry, type Outcome } from './longer-retry.ts';
import { seconds, type Remote } from './remote.ts';
import { decoded } from './shapes.ts';
import { curled, eitherWay, tunnelled } from './tunnelled.ts';

const [OK, UNAUTHORIZED, FORBIDDEN] = [200, 401, 403];

const CREDENTIALS = z.object({ cert: decoded.default(''), key: decoded.default('') });

/** A server that answers no anonymous request is asked again with the certificate of the node's admin.conf. */
export async function passesProbe(remote: Remote, address: string): Promise<boolean> {
  const url = new URL(address);
  let status = await statusOf(remote, url);
  if (url.protocol === 'https:' && (status === UNAUTHORIZED || status === FORBIDDEN)) {
    const admin = await remote.ask(['read_admin_credentials'], CREDENTIALS);
    if (admin.cert && admin.key) status = await statusOf(remote, url, admin);
  }
  // An API server answers 403 to everyone until it has loaded its RBAC roles, so 403 means not ready.
  if (status !== UNAUTHORIZED) return status === OK;
  throw new BelayError(
    'denied',
    `${address} answers neither an anonymous request nor the node's admin.conf`,
    {
      remedy: 'give /etc/kubernetes/admin.conf a valid client certificate: belay certs renew',
    },
  );
}

/** The server's certificate is not verified: the port is the node's own, and the request carries no secret. */
async function statusOf(
  remote: Remote,
  url: URL,
  admin?: z.infer<typeof CREDENTIALS>,
): Promise<number | undefined> {
  const service = { url, tls: { ...admin, rejectUnauthorized: false } };
  const throughSsh = (waitMs: number): Promise<Outcome<string>> =>
    tunnelled(remote, service, waitMs, async (stream, signal) => {
      const request = get({
        path: url.pathname + url.search,
        headers: { host: url.host },
        createConnection: () => stream,
      }).on('error', () => undefined);
      const [{ statusCode }] = (await once(request, 'response', { signal })) as [IncomingMessage];
      return String(statusCode);
    });
  const withCurl = (waitMs: number): Promise<Outcome<string>> =>
    curled(remote, ['http_call', url.href, seconds(waitMs), admin ? 'admin' : 'anonymous'], waitMs);

  const outcome = await withLongerRetry(remote, (waitMs) =>
    eitherWay(
      remote,
      url.host,
      () => throughSsh(waitMs),
      () => withCurl(waitMs),
    ),
  );
  return 'answer' in outcome ? Number(outcome.answer) : undefined;
}
