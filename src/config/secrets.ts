import { statSync } from 'node:fs';

import type { HealthGate, SecretSource } from '../domain/integrations/integrations.ts';
import type { Spec } from '../domain/spec.ts';
import { badInput } from './problems.ts';
import { readTextFile } from './text-file.ts';

/** No message names the variable or the file: people pass the secret itself by mistake. */
export function readSecret(source: SecretSource, setting: string): string {
  const isVariable = 'variable' in source;
  const [forVariable, forFile] = setting.startsWith('--') ? ['-env', '-file'] : ['Env', 'File'];
  const where = setting + (isVariable ? forVariable : forFile);
  const remedy = isVariable
    ? 'Give the name of an exported variable, without a $. The worker needs it too, and gets it from the command that starts or resumes it.'
    : 'Give the path of a text file that you can read, with the secret as its only line.';
  const refuse = (cause: string): never => {
    throw badInput([{ where, cause: `the ${isVariable ? 'variable' : 'file'} ${cause}`, remedy }]);
  };

  const text = isVariable ? process.env[source.variable] : readIfPossible(source.file);
  if (text === undefined) return refuse(isVariable ? 'is not set' : 'cannot be read');
  const secret = text.replace(/[\r\n]+$/, '');
  if (secret === '') return refuse('is empty');
  return /[\r\n]/.test(secret) ? refuse('has more than one line') : secret;
}

/** Run before an upgrade starts, since a webhook whose URL cannot be read would fail unnoticed. */
export function requireSecrets({
  gates = [],
  clusterGates = {},
  notify = [],
}: Pick<Spec, 'gates' | 'clusterGates' | 'notify'>): void {
  requireTokens(gates, 'gates');
  for (const [point, each] of Object.entries(clusterGates)) requireTokens(each, `clusterGates.${point}`);
  for (const { url: source } of notify) {
    const url = readSecret(source, 'notify.url').trim();
    if (/^https?:\/\//i.test(url) && URL.canParse(url)) continue;
    throw badInput([
      {
        where: 'notify',
        cause: 'a variable or file does not hold an http or https URL',
        remedy: "Put the webhook's whole URL into it.",
      },
    ]);
  }
}

function requireTokens(gates: HealthGate[], key: string): void {
  for (const gate of gates) if (gate.kind !== 'command' && gate.token) readSecret(gate.token, `${key}.token`);
}

/** Reads only regular files. A pipe can be read only once, and the Temporal worker opens the path again. */
function readIfPossible(path: string): string | undefined {
  try {
    return statSync(path).isFile() ? readTextFile(path, { maxMiB: 1, remedy: '' }) : undefined;
  } catch {
    return undefined;
  }
}
