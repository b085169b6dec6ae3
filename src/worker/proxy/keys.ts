import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from '../local/private-file.ts';
import type { Unsealed } from './unsealed.ts';

/** The proxy's permanent keys for one database, which cannot be read without them. */
interface Keys {
  /** In base64. */
  sealingKey: string;
  /** Absent until the proxy has first read the database. */
  unsealed?: Unsealed;
}

export const keysPathIn = (folder: string): string => join(folder, 'keys.json');

export function readKeys(folder: string): Keys {
  return JSON.parse(readFileSync(keysPathIn(folder), 'utf8')) as Keys;
}

export function writeKeys(folder: string, keys: Keys): void {
  writePrivateFile(keysPathIn(folder), `${JSON.stringify(keys)}\n`);
}

export function ensureKeys(folder: string, unsealed?: Unsealed): void {
  if (existsSync(keysPathIn(folder))) return;
  writeKeys(folder, { sealingKey: randomBytes(32).toString('base64'), unsealed });
}
