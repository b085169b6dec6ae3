import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { BelayError, messageOf } from '../../../domain/errors.ts';

/** etcd ends a snapshot with the SHA-256 of the database before it, and checks that on restore. */
const DIGEST_BYTES = 32;

/** A file appears at the path only once it is whole and verified. It holds every Secret, so it is private. */
export async function receiveSnapshot(
  path: string,
  send: (file: Writable) => Promise<unknown>,
): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    const file = createWriteStream(draft, { mode: 0o600, flush: true });
    await Promise.all([finished(file), send(file).finally(() => file.end())]);
    if (!(await isIntact(draft))) {
      throw new BelayError('blocked', 'the etcd snapshot does not match its own checksum', {
        remedy: 'retry the node to take another',
      });
    }
    await rename(draft, path);
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new BelayError(
      'blocked',
      `cannot keep the etcd snapshot on the Temporal worker: ${messageOf(error)}`,
      {
        remedy: 'make room in the state folder',
      },
    );
  } finally {
    await rm(draft, { force: true }).catch(() => undefined);
  }
}

export function hasSnapshot(path: string): Promise<boolean> {
  return isIntact(path).catch(() => false);
}

async function isIntact(path: string): Promise<boolean> {
  const databaseBytes = (await stat(path)).size - DIGEST_BYTES;
  if (databaseBytes <= 0) return false;
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { end: databaseBytes - 1 })) hash.update(chunk as Buffer);
  return hash.digest().equals(await buffer(createReadStream(path, { start: databaseBytes })));
}
