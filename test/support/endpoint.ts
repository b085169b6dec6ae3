import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** An HTTP server on loopback, which keeps what it is sent. With no `status` it never answers. */
export async function endpoint(
  answer: { status?: number; body?: string; headers?: object } = { status: 200 },
) {
  const requests: { url: string; authorization?: string; body: string }[] = [];
  const server = createServer(async (request, response) => {
    requests.push({
      url: request.url,
      authorization: request.headers.authorization,
      body: await text(request),
    });
    if (answer.status) response.writeHead(answer.status, answer.headers).end(answer.body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, answer, requests };
}
