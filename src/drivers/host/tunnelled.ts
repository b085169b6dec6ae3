/** Reaches a node's services from the Temporal worker, through SSH's own forwarding, or else with the node's curl. */
import { once } from 'node:events';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import { BelayError, messageOf } from '../../domain/errors.ts';
import type { ShellCall } from './functions.ts';
import type { Outcome } from './longer-retry.ts';
import { lookFailed, type Remote } from './remote.ts';

const SSH_MARGIN_MS = 60_000;
/** `SILENT` in look.sh. */
const CURL_SILENT = '124';

export interface Service {
  url: URL;
  /** A Unix socket to connect to instead of the URL's host. */
  socket?: string;
  tls?: ConnectionOptions;
}

/**
 * sshd opens a socket as the login user, so a login that needs sudo cannot reach the runtime's socket. That case, and
 * an sshd that forwards no sockets, look like a stopped service. So if SSH cannot connect, curl tries as root.
 */
export async function eitherWay<Answer>(
  remote: Remote,
  service: string,
  throughSsh: () => Promise<Outcome<Answer>>,
  withCurl: () => Promise<Outcome<Answer>>,
): Promise<Outcome<Answer>> {
  if (remote.memory.isUnforwarded(service)) return withCurl();
  const hasCurl = async (): Promise<boolean> => (await remote.askTraits()).hasCurl;
  try {
    const forwarded = await throughSsh();
    if (!('closed' in forwarded) || !(await hasCurl())) return forwarded;
  } catch (error) {
    const isForbidden = error instanceof BelayError && error.details.id === 'ssh-forwarding-refused';
    if (!isForbidden || !(await hasCurl())) throw error;
  }
  const outcome = await withCurl();
  if (!('closed' in outcome)) remote.memory.noteUnforwarded(service);
  return outcome;
}

/** `converse` rejects if the service sent nothing at all. */
export async function tunnelled<Answer>(
  remote: Remote,
  { url, socket, tls }: Service,
  waitMs: number,
  converse: (stream: Duplex, signal: AbortSignal) => Promise<Answer>,
): Promise<Outcome<Answer>> {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const isSecure = url.protocol === 'https:';
  const dialledAt = performance.now();
  const endpoint = socket ? { socket } : { host, port: Number(url.port || (isSecure ? 443 : 80)) };
  const stream = await remote.dial(endpoint, waitMs);
  if (!stream) {
    // A timer may fire a moment early.
    const isLate = performance.now() - dialledAt > 0.9 * waitMs;
    return isLate ? { silentForMs: waitMs } : { closed: `nothing answers at ${socket ?? url.host}` };
  }

  const overdue = new AbortController();
  const timer = setTimeout(() => overdue.abort(), waitMs);
  const signal = AbortSignal.any([remote.signal, overdue.signal]);
  let transport = stream.on('error', () => undefined);
  let outcome: Outcome<Answer>;
  try {
    if (isSecure) {
      transport = connectTls({ ...tls, socket: stream, host, servername: isIP(host) ? undefined : host });
      await once(
        transport.on('error', () => undefined),
        'secureConnect',
        { signal },
      );
    }
    outcome = { answer: await converse(transport, signal) };
  } catch (error) {
    outcome = signal.aborted ? { silentForMs: waitMs } : { closed: messageOf(error) };
  } finally {
    clearTimeout(timer);
    transport.destroy();
    stream.destroy();
  }
  remote.signal.throwIfAborted();
  // The SSH link was lost, which says nothing about the service's health.
  if (stream.errored instanceof BelayError) throw stream.errored;
  return outcome;
}

/** For the shell functions that print curl's `status` and `reply`. */
export async function curled(remote: Remote, argv: ShellCall, waitMs: number): Promise<Outcome<string>> {
  const { stdout, stderr } = await remote.call(argv, { idleTimeoutMs: waitMs + SSH_MARGIN_MS });
  const [status, reply = ''] = ['status', 'reply'].map(
    (key) => new RegExp(`^${key}=(.*)`, 'm').exec(stdout)?.[1],
  );
  if (status === undefined) throw lookFailed(`${argv[0]} printed no status`);
  if (status === CURL_SILENT) return { silentForMs: waitMs };
  return status === '0' ? { answer: reply } : { closed: stderr.trim() || `curl ended with status ${status}` };
}
