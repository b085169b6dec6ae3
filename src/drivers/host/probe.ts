/** Checks the health of a control-plane component at its own port. */
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { z } from 'zod';
import { BelayError } from '../../domain/errors.ts';
import { readAdminCredentials, type AdminCredentials } from './admin-conf.ts';
import { withLongerRetry, type Outcome } from './longer-retry.ts';
import { lacksCurl, seconds, type Remote } from './remote.ts';
import { flag } from './shapes.ts';
import { curled, eitherWay, tunnelled } from './tunnelled.ts';

const [OK, UNAUTHORIZED, FORBIDDEN] = [200, 401, 403];

/** The answer is an HTTP status. */
type Asked = Promise<Outcome<string>>;

/** A server that answers no anonymous request is asked again with the certificate of the node's admin.conf. */
export async function passesProbe(remote: Remote, address: string): Promise<boolean> {
  const url = new URL(address);
  let status = await anonymousStatus(remote, url);
  if (url.protocol === 'https:' && (status === UNAUTHORIZED || status === FORBIDDEN))
    status = await statusAsAdmin(remote, url, status);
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

function anonymousStatus(remote: Remote, url: URL): Promise<number | undefined> {
  return statusOf(remote, (waitMs) =>
    eitherWay(
      remote,
      url.host,
      () => throughSsh(remote, url, waitMs),
      () => withCurl(remote, url, waitMs, 'anonymous'),
    ),
  );
}

/** The node's curl asks, so that the key stays there. With no credentials on the node, the `refusal` stands. */
async function statusAsAdmin(remote: Remote, url: URL, refusal: number): Promise<number | undefined> {
  const { isComplete } = await remote.ask(['inspect_admin_conf'], z.object({ isComplete: flag }));
  if (!isComplete) return refusal;
  if ((await remote.askTraits()).hasCurl)
    return statusOf(remote, (waitMs) => withCurl(remote, url, waitMs, 'admin'));
  const admin = await readAdminCredentials(remote, lacksCurl());
  return statusOf(remote, (waitMs) => throughSsh(remote, url, waitMs, admin));
}

async function statusOf(remote: Remote, ask: (waitMs: number) => Asked): Promise<number | undefined> {
  const outcome = await withLongerRetry(remote, ask);
  return 'answer' in outcome ? Number(outcome.answer) : undefined;
}

/** The server's certificate is not verified: the port is the node's own, and the request carries no secret. */
function throughSsh(remote: Remote, url: URL, waitMs: number, admin?: AdminCredentials): Asked {
  const service = { url, tls: { ...admin, rejectUnauthorized: false } };
  return tunnelled(remote, service, waitMs, async (stream, signal) => {
    const request = get({
      path: url.pathname + url.search,
      headers: { host: url.host },
      createConnection: () => stream,
    }).on('error', () => undefined);
    const [{ statusCode }] = (await once(request, 'response', { signal })) as [IncomingMessage];
    return String(statusCode);
  });
}

function withCurl(remote: Remote, url: URL, waitMs: number, caller: 'anonymous' | 'admin'): Asked {
  return curled(remote, ['http_call', url.href, seconds(waitMs), caller], waitMs);
}
