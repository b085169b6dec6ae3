import { execFile, type ExecFileException } from 'node:child_process';
import { basename } from 'node:path';

import { z } from 'zod';

import { BelayError } from '../../../domain/errors.ts';
import { formatDuration } from '../../../domain/format.ts';
import { parseJson } from '../../../domain/json.ts';
import { isMatchingPair } from '../kubeconfig/pem.ts';
import type { ClientCertificate, ExecPlugin } from '../kubeconfig/target.ts';
import { tokenSchema } from '../kubeconfig/user.ts';

export interface Grant {
  authorization?: string;
  certificate?: ClientCertificate;
  expiresAtMs: number;
}

const execCredentialSchema = z.object({
  status: z.object({
    token: tokenSchema.or(z.literal('')).nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.iso.datetime({ offset: true }).nullish(),
  }),
});

/**
 * Asks a kubeconfig's exec plugin for credentials. No message quotes its output, which holds secrets.
 *
 * client-node's ExecAuth has no deadline, puts that output in its errors, and sets no KUBERNETES_EXEC_INFO.
 */
export async function runPlugin(plugin: ExecPlugin, timeoutMs: number, signal: AbortSignal): Promise<Grant> {
  const status = execCredentialSchema.safeParse(parseJson(await outputOf(plugin, timeoutMs, signal))).data
    ?.status;
  const pair = { cert: status?.clientCertificateData ?? undefined, key: status?.clientKeyData ?? undefined };
  const certificate = isMatchingPair(pair) ? pair : undefined;
  if (!status || (!status.token && !certificate)) throw failure(plugin, 'printed no valid ExecCredential');
  return {
    authorization: status.token ? `Bearer ${status.token}` : undefined,
    certificate,
    expiresAtMs: status.expirationTimestamp ? Date.parse(status.expirationTimestamp) : Infinity,
  };
}

function outputOf(plugin: ExecPlugin, timeoutMs: number, signal: AbortSignal): Promise<string> {
  const env = { ...process.env, ...plugin.env };
  return new Promise((resolve, reject) => {
    const options = { env, signal, timeout: timeoutMs, killSignal: 'SIGKILL' } as const;
    const child = execFile(plugin.command, plugin.args, options, (error, stdout) => {
      if (error) reject(failure(plugin, causeOf(error, timeoutMs)));
      else resolve(stdout);
    });
    // Nobody is there to answer a prompt.
    child.stdin?.end();
  });
}

function causeOf({ code, killed, signal }: ExecFileException, timeoutMs: number): string {
  if (code === 'ENOENT') return 'is not installed';
  if (typeof code === 'string') return `could not run (${code})`;
  if (killed) return `gave no answer in ${formatDuration(timeoutMs)}`;
  return typeof code === 'number' ? `exited with status ${code}` : `died of ${signal ?? 'a signal'}`;
}

function failure(plugin: ExecPlugin, cause: string): BelayError {
  return new BelayError('denied', `the kubeconfig's credential plugin ${basename(plugin.command)} ${cause}`, {
    id: 'api-denied',
    remedy: 'Run `kubectl get nodes` with the same kubeconfig, to log in or to see what the plugin says.',
  });
}
