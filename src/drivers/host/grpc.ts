/** gRPC calls to a node's services, as nodes often lack crictl and etcdctl. */
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import { finished } from 'node:stream';
import { Client, credentials } from '@grpc/grpc-js';
import { formatDuration } from '../../domain/format.ts';
import { abortable } from '../abortable.ts';
import { makeSocketFolder } from '../socket-folder.ts';
import type { Outcome } from './longer-retry.ts';
import { seconds, type Remote } from './remote.ts';
import { curled, tunnelled, type Service } from './tunnelled.ts';

/** One byte that says "not compressed", and four for the length. */
const PREFIX_BYTES = 5;
/** The kubelet's own limit on the size of a CRI reply. */
const MAX_REPLY_BYTES = 16 * 2 ** 20;

/** A service's error or timeout says something about the node, so it is returned as a value and not thrown. */
export type Reply<Response> =
  | { response: Response; error?: undefined; code?: undefined }
  | { response?: undefined; error: string; code?: number };

export function replyOf(outcome: Outcome<Reply<Buffer>>): Reply<Buffer> {
  if ('answer' in outcome) return outcome.answer;
  return {
    error: 'closed' in outcome ? outcome.closed : `no answer in ${formatDuration(outcome.silentForMs)}`,
  };
}

/** The URL's path names the method. */
export async function grpcThroughSsh(
  remote: Remote,
  service: Service,
  message: Uint8Array,
  waitMs: number,
): Promise<Outcome<Reply<Buffer>>> {
  // grpc-js cannot use a stream, so bridge the SSH tunnel to a Unix socket in a private folder.
  const folder = makeSocketFolder('rpc');
  const bridge = createServer();
  try {
    const path = join(folder, 'grpc');
    await once(bridge.listen(path), 'listening');
    const tls = { ...service.tls, ALPNProtocols: ['h2'] };
    return await tunnelled(remote, { ...service, tls }, waitMs, (stream, signal) => {
      let hasSpoken = false;
      bridge.once('connection', (local: Socket) => {
        bridge.close();
        local
          .on('error', () => undefined)
          .pipe(stream)
          .once('data', () => (hasSpoken = true))
          .pipe(local);
        finished(stream, () => local.destroySoon());
      });
      return callAt(path, service.url, message, signal).then((reply) => {
        if (hasSpoken) return reply;
        throw stream.errored ?? new Error('the connection was closed');
      });
    });
  } finally {
    bridge.close();
    await rm(folder, { recursive: true });
  }
}

async function callAt(
  path: string,
  url: URL,
  message: Uint8Array,
  signal: AbortSignal,
): Promise<Reply<Buffer>> {
  const client = new Client(`unix:${path}`, credentials.createInsecure(), {
    'grpc.default_authority': url.host,
    'grpc.enable_http_proxy': 0,
    'grpc.enable_retries': 0,
    'grpc.max_receive_message_length': MAX_REPLY_BYTES,
  });
  const asIs = (bytes: Buffer): Buffer => bytes;
  const reply = new Promise<Reply<Buffer>>((resolve) => {
    client.makeUnaryRequest(
      url.pathname,
      asIs,
      asIs,
      Buffer.from(message),
      (error, response = Buffer.alloc(0)) =>
        resolve(error ? { error: error.details, code: error.code } : { response }),
    );
  });
  try {
    return await abortable(signal, reply);
  } finally {
    client.close();
  }
}

/** `options` are curl's, for a socket or for TLS. */
export async function grpcWithCurl(
  remote: Remote,
  url: URL,
  message: Uint8Array,
  waitMs: number,
  options: string[],
): Promise<Outcome<Reply<Buffer>>> {
  const outcome = await curled(
    remote,
    ['grpc_call', url.href, bodyOf(message), seconds(waitMs), ...options],
    waitMs,
  );
  return 'answer' in outcome ? { answer: readReply(Buffer.from(outcome.answer, 'base64')) } : outcome;
}

/** The message with gRPC's length prefix, in base64, as the shell function `grpc_request` takes it. */
export function bodyOf(message: Uint8Array): string {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]).toString('base64');
}

/**
 * Parses the output of a successful curl: the headers, an empty line, the message if any, and the trailers. RHEL's curl
 * loses the trailers. A failed call has no message, so a complete message with no status is a success.
 */
export function readReply(reply: Buffer): Reply<Buffer> {
  const bodyAt = reply.indexOf('\r\n\r\n') + 4;
  const hasPrefix = bodyAt >= 4 && reply[bodyAt] === 0 && reply.length >= bodyAt + PREFIX_BYTES;
  const trailersAt = hasPrefix ? bodyAt + PREFIX_BYTES + reply.readUInt32BE(bodyAt + 1) : bodyAt;
  const fields = reply.toString('utf8', 0, bodyAt) + reply.toString('utf8', trailersAt);
  const code = Number(/^grpc-status: (\d+)/m.exec(fields)?.[1] ?? 0);

  if (code !== 0)
    return { error: unescape(/^grpc-message: (.+?)\r?$/m.exec(fields)?.[1] ?? `status ${code}`), code };
  if (hasPrefix && trailersAt <= reply.length)
    return { response: reply.subarray(bodyAt + PREFIX_BYTES, trailersAt) };
  return { error: 'an incomplete answer' };
}
