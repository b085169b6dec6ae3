import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** macOS allows a socket's path 103 bytes. The folder and a socket's name take 24, and ssh adds 17 at first. */
const LONGEST_PARENT_BYTES = 60;

/** A new folder that only this user can enter, whose path leaves room for a socket's name. */
export function makeSocketFolder(purpose: 'ssh' | 'rpc'): string {
  const parent = Buffer.byteLength(tmpdir()) <= LONGEST_PARENT_BYTES ? tmpdir() : '/tmp';
  return mkdtempSync(join(parent, `belay-${purpose}-`));
}
