import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from '../local/private-file.ts';

/** What a database's proxy keeps for good. The database cannot be read without it. */
export interface Keys {
  /** In base64. */
  sealingKey: string;
  /** Events before this time were stored without seals, by an earlier belay, and count as the owner's. */
  sealedSinceMs: number;
  /** The SHA-256 of each unsealed memo and heartbeat of the workflows that were open then. Absent until it is read. */
  unsealed?: string[];
}

export const keysPathIn = (folder: string): string => join(folder, 'keys.json');

export function readKeys(folder: string): Keys {
  return JSON.parse(readFileSync(keysPathIn(folder), 'utf8')) as Keys;
}

export function writeKeys(folder: string, keys: Keys): void {
  writePrivateFile(keysPathIn(folder), `${JSON.stringify(keys, null, 2)}\n`);
}

export function ensureKeys(folder: string, sealedSinceMs: number): void {
  if (existsSync(keysPathIn(folder))) return;
  writeKeys(folder, { sealingKey: randomBytes(32).toString('base64'), sealedSinceMs });
}
