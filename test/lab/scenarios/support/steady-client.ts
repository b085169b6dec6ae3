// Runs on the operator's machine: steady-client.ts ADDRESS. Reads and writes ten times a second until its input ends.
// As client-go does, it keeps one HTTP/2 connection, and repeats only a request that the server says it has not taken.
import { once } from 'node:events';
import { connect, type ClientHttp2Session } from 'node:http2';
import type { RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubeConfig } from '@kubernetes/client-node';

export interface SteadyRecord {
  answered: number;
  /** How often a server that was shutting down sent Retry-After. */
  retried: number;
  failures: string[];
  slowestMs: number;
}

const config = new KubeConfig();
config.loadFromDefault();
const tls: RequestOptions = {};
await config.applyToHTTPSOptions(tls);
const { ca, cert, key } = tls;
let session: ClientHttp2Session | undefined;

async function ask(method: string, path: string, body?: object, isRepeat = false): Promise<void> {
  if (!session || session.closed || session.destroyed)
    session = connect(`https://${process.argv[2]}`, { ca, cert, key, servername: 'kubernetes' }).on(
      'error',
      () => undefined,
    );
  const headers = { ':method': method, ':path': path, 'content-type': 'application/json' };
  const stream = session
    .request(headers, { signal: AbortSignal.timeout(30_000) })
    .end(body && JSON.stringify(body));
  try {
    const [[{ ':status': status, 'retry-after': retryAfter }], answer] = await Promise.all([
      // A stream whose connection is lost closes with no error.
      Promise.race([
        once(stream, 'response'),
        once(stream, 'close').then(() => Promise.reject(new Error(`${method}: the connection was lost`))),
      ]),
      text(stream),
    ]);
    if (retryAfter && (status === 429 || status >= 500) && !isRepeat) {
      record.retried++;
      await sleep(1000 * Number(retryAfter));
      return await ask(method, path, body, true);
    }
    if (status >= 300) throw new Error(`${status} ${answer.slice(0, 200)}`);
  } catch (error) {
    if (!String(error).includes('REFUSED_STREAM')) throw error;
    await ask(method, path, body);
  }
}

const record: SteadyRecord = { answered: 0, retried: 0, failures: [], slowestMs: 0 };
process.stdin.resume();

// The record comes only after the last request has ended, so one that hangs cannot go unnoticed.
for (let round = 0; !process.stdin.readableEnded; round++) {
  const beganMs = Date.now();
  const asked =
    round % 5 === 0
      ? ask('POST', '/api/v1/namespaces/default/configmaps', { metadata: { generateName: 'steady-' } })
      : ask('GET', '/api/v1/namespaces/default');
  await asked.then(
    () => record.answered++,
    (error: unknown) => record.failures.push(`${new Date().toISOString()} ${String(error)}`),
  );
  record.slowestMs = Math.max(record.slowestMs, Date.now() - beganMs);
  await sleep(100);
}
process.stdout.write(JSON.stringify(record), () => process.exit());
