import { z } from 'zod';
import { BelayError } from '../../../domain/errors.ts';
import { parseJson } from '../../../domain/json.ts';
import { bodyOf, grpcThroughSsh, grpcWithCurl, replyOf, type Reply } from '../grpc.ts';
import { withLongerRetry, type Outcome } from '../longer-retry.ts';
import { lookFailed, type Remote } from '../remote.ts';
import { flag, text } from '../shapes.ts';
import { eitherWay } from '../tunnelled.ts';
import { CONTAINER_RUNNING, decodeResponse, encodeRequest, type Methods } from './messages.ts';

/** gRPC's status for a container that is gone. */
const NOT_FOUND = 5;

/** Without `timeoutMs`, the request must be read-only: it is sent again after a timeout. */
export async function callCri<Method extends keyof Methods>(
  remote: Remote,
  method: Method,
  request: Methods[Method][0],
  timeoutMs?: number,
): Promise<Reply<Methods[Method][1]>> {
  const ask = (waitMs: number): Promise<Outcome<Reply<Buffer>>> =>
    send(remote, new URL(`http://localhost/runtime.v1.${method}`), encodeRequest(method, request), waitMs);
  const reply = replyOf(await (timeoutMs === undefined ? withLongerRetry(remote, ask) : ask(timeoutMs)));
  return reply.response ? { response: decodeResponse(method, reply.response) } : reply;
}

async function send(
  remote: Remote,
  url: URL,
  message: Uint8Array,
  waitMs: number,
): Promise<Outcome<Reply<Buffer>>> {
  const throughSsh = (socket: string): Promise<Outcome<Reply<Buffer>>> =>
    grpcThroughSsh(remote, { url, socket }, message, waitMs);
  const { socket, hasCurl } = await remote.askTraits();
  const first = await eitherWay(
    remote,
    socket,
    () => throughSsh(socket),
    () => grpcWithCurl(remote, url, message, waitMs, ['--unix-socket', socket]),
  );
  if (hasCurl || !('closed' in first)) return first;

  // An sshd that does not forward looks like a stopped runtime, which belay would restart. So ask on the node.
  const here = await remote.ask(['cri_answers_here'], z.object({ socket: text, answers: flag }));
  if (!here.answers) return first;
  // The runtime may have come up just now.
  const second = await throughSsh(here.socket);
  if (!('closed' in second)) return second;
  throw new BelayError('denied', `the node has no curl, and its sshd does not forward to ${here.socket}`, {
    id: 'ssh-forwarding-refused',
    remedy:
      'log in as root; see AllowStreamLocalForwarding and AllowTcpForwarding in sshd_config, and that sshd can see the socket',
  });
}

/** The ids of the running containers, for a caller that has just had an answer from the runtime. */
export async function runningContainerIds(remote: Remote): Promise<string[]> {
  const filter = { state: { state: CONTAINER_RUNNING } };
  const { response, error } = await callCri(remote, 'RuntimeService/ListContainers', { filter });
  if (!response) throw lookFailed(`the runtime did not list its containers: ${error}`);
  return response.containers.map(({ id }) => id);
}

/** The arguments of the shell function `cri_request`, for a job that sends it by itself. */
export function criRequest<Method extends keyof Methods>(
  method: Method,
  request: Methods[Method][0],
  timeoutSeconds: number,
): string {
  return `${method} ${bodyOf(encodeRequest(method, request))} ${timeoutSeconds}`;
}

/** The PID of a container's first process. Undefined if the container has exited. */
export async function processOf(remote: Remote, containerId: string): Promise<number | undefined> {
  const { pid, error } = await askProcess(remote, containerId);
  if (error !== undefined) throw lookFailed(`the runtime did not describe a container: ${error}`);
  return pid;
}

/** Like `processOf`, but returns the runtime's error or timeout instead of throwing it. */
export async function askProcess(
  remote: Remote,
  containerId: string,
): Promise<{ pid?: number; error?: string }> {
  if (await remote.hasDocker()) {
    const { pid } = await remote.ask(['docker_process', containerId], z.object({ pid: text }));
    return { pid: Number(pid) || undefined };
  }
  const { response, error, code } = await callCri(remote, 'RuntimeService/ContainerStatus', {
    containerId,
    verbose: true,
  });
  if (!response && code !== NOT_FOUND) return { error };
  return z.object({ pid: z.int().positive() }).safeParse(parseJson(response?.info.info ?? '')).data ?? {};
}
