import { closeSync, openSync, readSync } from 'node:fs';

const CHUNK_BYTES = 64 * 1024;

export class TooLargeError extends Error {}

/** Counts what it reads, since a path may lead to a pipe or a device, which has no size and perhaps no end. */
export function readSmallFile(path: string, maxMiB: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const chunks: Buffer[] = [];
    for (let length = 0; length <= maxMiB * 2 ** 20;) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const read = readSync(descriptor, chunk);
      if (read === 0) return Buffer.concat(chunks);
      chunks.push(chunk.subarray(0, read));
      length += read;
    }
    throw new TooLargeError(`larger than ${maxMiB} MiB`);
  } finally {
    closeSync(descriptor);
  }
}
