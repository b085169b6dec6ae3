import { closeSync, openSync, readSync } from 'node:fs';

import { BelayError } from '../domain/errors.ts';

export interface FileKind {
  maxMiB: number;
  /** What to do when the path does not lead to such a file. */
  remedy: string;
}

export const MIB = 1024 * 1024;
const CHUNK_BYTES = 64 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file',
  ENOTDIR: 'no such file',
  EISDIR: 'is a folder, not a file',
  EACCES: 'permission denied',
};

/** Reads a file as editors and shells save it: UTF-8 or UTF-16, with any line ending. */
export function readTextFile(path: string, kind: FileKind): string {
  const refusal = (cause: string, remedy = kind.remedy): BelayError =>
    new BelayError('bad-input', `${path}: ${cause}`, { remedy });

  let bytes: Buffer;
  try {
    bytes = readAtMost(path, kind.maxMiB * MIB + 1);
  } catch (error) {
    const { code = 'unknown error' } = error as NodeJS.ErrnoException;
    throw refusal(CAUSES[code] ?? `cannot be read (${code})`);
  }
  if (bytes.length > kind.maxMiB * MIB) throw refusal(`is larger than ${kind.maxMiB} MiB`);

  const text = decode(bytes);
  if (text === undefined) throw refusal('is not UTF-8 or UTF-16 text', 'Save it as UTF-8.');
  return text.replace(/\r\n?/g, '\n');
}

/** Counts what it reads, since a pipe has no size to ask for. */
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

function decode(bytes: Buffer): string | undefined {
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

/** As in YAML 1.2: by the byte order mark, or by the zero byte of a first character in ASCII. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  return 'utf-8';
}
