import { request, type Dispatcher } from 'undici';
import { BelayError } from '../../domain/errors.ts';
import type { Outside, SecretSource } from '../../domain/outside.ts';
import { proxyAwareDispatcher } from '../artifacts/proxy.ts';
import { runScript } from './script.ts';

const REQUEST_TIMEOUT_MS = 10_000;
const MOST_BODY_BYTES = 4 * 2 ** 20;

export interface OutsideOptions {
  /** Throws `bad-input`, which names the setting. */
  readSecret(source: SecretSource, setting: string): string;
  /** Those that scripts inherit besides the ones that they are told of. */
  secrets: SecretSource[];
  /** For every script. */
  variables: Record<string, string>;
}

export function outsideOf(options: OutsideOptions, signal: AbortSignal): Outside {
  const readable = (source: SecretSource): string[] => {
    try {
      return [options.readSecret(source, '')];
    } catch {
      return [];
    }
  };
  return {
    run: (run) =>
      runScript(
        { ...run, variables: { ...options.variables, ...run.variables } },
        [...options.secrets, ...run.secrets].flatMap(readable),
        signal,
      ),

    async get(url, source) {
      const token = source && options.readSecret(source, 'gates.token');
      const headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
      const { status, body } = await send(url, { method: 'GET', headers }, signal);
      return { status, body: token === undefined ? body : body.replaceAll(token, '[redacted]') };
    },

    async post(source, body) {
      const url = options.readSecret(source, 'notify.url').trim();
      const headers = { 'content-type': 'application/json' };
      return (await send(url, { method: 'POST', headers, body: JSON.stringify(body) }, signal)).status;
    },
  };
}

/** An error's own words may name the host or the path, so only its code is told. */
async function send(
  url: string,
  message: Pick<Dispatcher.RequestOptions, 'method' | 'headers' | 'body'>,
  cancelled: AbortSignal,
): Promise<{ status: number; body: string }> {
  const overdue = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  const dispatcher = proxyAwareDispatcher();
  try {
    const signal = AbortSignal.any([cancelled, overdue]);
    const response = await request(url, { ...message, dispatcher, signal });
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response.body as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > MOST_BODY_BYTES) break;
      chunks.push(chunk);
    }
    return { status: response.statusCode, body: Buffer.concat(chunks).toString() };
  } catch (error) {
    cancelled.throwIfAborted();
    const code = overdue.aborted ? 'timed out' : ((error as NodeJS.ErrnoException).code ?? 'unknown error');
    throw new BelayError('blocked', `no answer (${code})`);
  } finally {
    await dispatcher.destroy();
  }
}
