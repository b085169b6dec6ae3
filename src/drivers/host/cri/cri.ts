import { unescape } from 'node:querystring';
import { z } from 'zod';
import { seconds, type Remote } from '../remote.ts';
import { parseJson } from '../shapes.ts';
import { decodeResponse, encodeRequest, type Methods } from './messages.ts';

const DEFAULT_TIMEOUT_MS = 5000;
const SSH_ALLOWANCE_MS = 30_000;
/** One byte that says "not compressed", and four for the length. */
const PREFIX_BYTES = 5;

/** A runtime that gives no answer is a fact about the node, so it is a value here and not an exception. */
export type CriResult<Response> =
  { response: Response; error?: undefined } | { response?: undefined; error: string };

export async function callCri<Method extends keyof Methods>(
  remote: Remote,
  method: Method,
  request: Methods[Method][0],
  timeoutMs = DEFAULT_TIMEOUT_MS,
): Promise<CriResult<Methods[Method][1]>> {
  const body = bodyOf(method, request);
  const { stdout, stderr } = await remote.call(['cri_call', method, body, seconds(timeoutMs)], {
    idleTimeoutMs: timeoutMs + SSH_ALLOWANCE_MS,
  });
  const { response, error } = readReply(Buffer.from(stdout, 'base64'));
  return response ? { response: decodeResponse(method, response) } : { error: stderr.trim() || error };
}

/** The arguments of the shell function `cri_request`, for a job that sends it by itself. */
export function criRequest<Method extends keyof Methods>(
  method: Method,
  request: Methods[Method][0],
  timeoutSeconds: number,
): string {
  return `${method} ${bodyOf(method, request)} ${timeoutSeconds}`;
}

/** A running container's first process. */
export async function processOf(remote: Remote, containerId: string): Promise<number | undefined> {
  const { response } = await callCri(remote, 'RuntimeService/ContainerStatus', {
    containerId,
    verbose: true,
  });
  return z.object({ pid: z.int().positive() }).safeParse(parseJson(response?.info.info ?? '')).data?.pid;
}

function bodyOf<Method extends keyof Methods>(method: Method, request: Methods[Method][0]): string {
  const message = encodeRequest(method, request);
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]).toString('base64');
}

/** curl prints the headers, an empty line, the message if there is one, and the trailers. */
export function readReply(reply: Buffer): CriResult<Buffer> {
  const bodyAt = reply.indexOf('\r\n\r\n') + 4;
  const hasMessage = bodyAt >= 4 && reply[bodyAt] === 0 && reply.length >= bodyAt + PREFIX_BYTES;
  const trailersAt = hasMessage ? bodyAt + PREFIX_BYTES + reply.readUInt32BE(bodyAt + 1) : 0;
  const trailers = reply.toString('utf8', trailersAt);

  if (hasMessage && /^grpc-status: 0\r?$/m.test(trailers)) {
    return { response: reply.subarray(bodyAt + PREFIX_BYTES, trailersAt) };
  }
  return { error: unescape(/^grpc-message: (.+?)\r?$/m.exec(trailers)?.[1] ?? 'no whole answer') };
}
