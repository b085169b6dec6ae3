import type { Duplex } from 'node:stream';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { abortable } from '../abortable.ts';
import type { Endpoint } from '../shell.ts';
import type { Channel } from './client.ts';
import { labelOf } from './labels.ts';
import type { Link } from './link.ts';
import { joined } from './transports.ts';

/** RFC 4254's code for a channel that the server's policy forbids. */
const ADMINISTRATIVELY_PROHIBITED = 1;

/** A connection that the link's sshd makes for us. It does not count against MaxSessions. */
export async function forward(link: Link, endpoint: Endpoint, signal: AbortSignal): Promise<Duplex> {
  link.lost.throwIfAborted();
  const release = link.hold();
  const opening = link.open((channels) => channels.connect(endpoint));

  let channel: Channel;
  try {
    channel = await abortable(AbortSignal.any([signal, link.lost]), opening);
  } catch (error) {
    opening.then((late) => late.resume().close()).catch(() => undefined);
    release();
    signal.throwIfAborted();
    link.lost.throwIfAborted();
    throw refusal(link, 'socket' in endpoint ? endpoint.socket : `${endpoint.host}:${endpoint.port}`, error);
  }

  const onLoss = (): void => void stream.destroy(link.lost.reason as Error);
  const stream = joined(channel, channel, () => {
    link.lost.removeEventListener('abort', onLoss);
    channel.close();
    release();
  });
  link.lost.addEventListener('abort', onLoss);
  channel.on('end', () => stream.push(null));
  return stream;
}

function refusal({ route }: Link, destination: string, error: unknown): BelayError {
  if ((error as { reason?: unknown }).reason === ADMINISTRATIVELY_PROHIBITED) {
    return new BelayError('denied', `${labelOf(route)} does not allow a connection to ${destination}`, {
      id: 'ssh-forwarding-refused',
      remedy: 'allow it there: see AllowTcpForwarding and PermitOpen in sshd_config, and authorized_keys',
    });
  }
  const cause = messageOf(error)
    .replace(/^.*Channel open failure: ?/, '')
    .toLowerCase();
  return new BelayError('unreachable', `${labelOf(route)} cannot connect to ${destination}: ${cause}`, {
    id: 'ssh-unreachable',
    remedy: `check that ${destination} is up, and answers from there`,
  });
}
