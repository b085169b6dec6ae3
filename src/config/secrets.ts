import { statSync } from 'node:fs';

import type { SecretSource } from '../domain/spec.ts';
import { badInput } from './problems.ts';
import { readTextFile } from './text-file.ts';

/** No message names the variable or the file: people pass the secret itself by mistake. */
export function readSecret(source: SecretSource | undefined, flag: string): string | undefined {
  if (!source) return undefined;
  const isVariable = 'variable' in source;
  const where = `${flag}-${isVariable ? 'env' : 'file'}`;
  const remedy = isVariable
    ? 'Give the name of an exported variable, without a $, and export it for belay resume and belay worker too.'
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

/** Not a pipe, since the worker opens the path again. */
function readIfPossible(path: string): string | undefined {
  try {
    return statSync(path).isFile() ? readTextFile(path, { maxMiB: 1, remedy: '' }) : undefined;
  } catch {
    return undefined;
  }
}
