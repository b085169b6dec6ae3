import { accessSync, closeSync, constants, openSync, readSync, statSync } from 'node:fs';

export const MIB = 2 ** 20;
const CHUNK_BYTES = 64 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file',
  ENOTDIR: 'no such file',
  EISDIR: 'is a folder, not a file',
  EACCES: 'permission denied',
};

export class TooLargeError extends Error {}

export function readSmallFile(path: string, maxMiB: number): Buffer {
  const bytes = readAtMost(path, maxMiB * MIB + 1);
  if (bytes.length > maxMiB * MIB) throw new TooLargeError(`larger than ${maxMiB} MiB`);
  return bytes;
}

/** Counts what it reads, since a pipe or a device has no size, and perhaps no end. */
export function readAtMost(path: string, maxBytes: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const chunks: Buffer[] = [];
    let length = 0;
    while (length < maxBytes) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, maxBytes - length));
      const read = readSync(descriptor, chunk);
      if (read === 0) break;
      chunks.push(chunk.subarray(0, read));
      length += read;
    }
    return Buffer.concat(chunks);
  } finally {
    closeSync(descriptor);
  }
}

/** What follows `PATH: ` in a message. Node's own message is not used, as it repeats the path. */
export function causeOfReadError(error: unknown): string {
  if (error instanceof TooLargeError) return `is ${error.message}`;
  const { code = 'unknown error' } = error as NodeJS.ErrnoException;
  return CAUSES[code] ?? `cannot be read (${code})`;
}

/** What cannot be examined counts as a file, so that reading it gives the cause. */
export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

export function isExecutableFile(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
