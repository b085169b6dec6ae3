import { Agent, request, type Dispatcher } from 'undici';
import type { Integrations } from '../../domain/drivers/integrations.ts';
import { BelayError } from '../../domain/errors.ts';
import { isLoopback, tokenProblem, type SecretSource } from '../../domain/integrations/integrations.ts';
import { abortAfter } from '../../files/timeout.ts';
import { proxyAwareDispatcher } from '../artifacts/proxy.ts';
import type { ScriptAccess } from '../kubernetes/kubeconfig/sole-context.ts';
import { withPrivateKubeconfig } from './private-kubeconfig.ts';
import { runScript } from './script.ts';

const REQUEST_TIMEOUT_MS = 10_000;
const MAX_BODY_BYTES = 4 * 2 ** 20;

export interface IntegrationOptions {
  /** Throws `bad-input`, which names the setting. */
  readSecret(source: SecretSource, setting: string): string;
  /** Secrets that scripts inherit from the Temporal worker. They are redacted from a script's output. */
  secrets: SecretSource[];
  /** For every script. */
  variables: Record<string, string>;
  /** The environment variables that no script inherits. */
  withheld?: string[];
  /** Without it, scripts get a kubeconfig that leads nowhere. */
  accessForScript?: (signal: AbortSignal) => Promise<ScriptAccess>;
}

export function integrationsOf(options: IntegrationOptions, signal: AbortSignal): Integrations {
  const readable = (source: SecretSource): string[] => {
    try {
      return [options.readSecret(source, '')];
    } catch {
      return [];
    }
  };
  return {
    async run(run) {
      const access = await options.accessForScript?.(signal);
      const secrets = [...[...options.secrets, ...run.secrets].flatMap(readable), ...(access?.secrets ?? [])];
      return withPrivateKubeconfig(access?.context, (scratch, ofCluster) => {
        const unset = Object.fromEntries((options.withheld ?? []).map((name) => [name, undefined]));
        const variables = { ...unset, ...options.variables, ...run.variables, ...ofCluster };
        return runScript({ ...run, variables, scratch }, secrets, signal);
      }).finally(() => access?.close());
    },

    async get(url, source) {
      const problem = source && tokenProblem(url);
      if (problem) {
        const remedy = `${problem.remedy}; then replace this operation by running it again with --take-over`;
        throw new BelayError('blocked', problem.message, { remedy });
      }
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

/** The error's message may name the host or the path, so only its code is reported. */
async function send(
  url: string,
  message: Pick<Dispatcher.RequestOptions, 'method' | 'headers' | 'body'>,
  cancelled: AbortSignal,
): Promise<{ status: number; body: string }> {
  const overdue = abortAfter(REQUEST_TIMEOUT_MS);
  // Bypass the proxy for loopback URLs: it would see the token in clear text, and connect to its own loopback.
  const dispatcher = URL.canParse(url) && isLoopback(url) ? new Agent() : proxyAwareDispatcher();
  try {
    const signal = AbortSignal.any([cancelled, overdue]);
    const response = await request(url, { ...message, dispatcher, signal });
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response.body as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > MAX_BODY_BYTES) break;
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
