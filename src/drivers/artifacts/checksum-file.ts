import { posix } from 'node:path';
import { decodeText } from '../../files/text.ts';
import { DownloadError } from './source.ts';

const GNU_LINE = /^(?<sha256>[\da-f]{64})(?:\s+\*?(?<name>.+))?$/is;
const BSD_LINE = /^SHA2?-?256 ?\((?<name>.+)\) ?= (?<sha256>[\da-f]{64})$/is;

/**
 * Finds a file's SHA-256 in a bare hash or in the output of sha256sum. Other lines, such as the signature
 * around runc's list, are passed over. `location` is where the bytes came from.
 */
export function readChecksum(bytes: Buffer, fileName: string, location: string): string {
  const entries = decodeText(bytes)
    .split(/\n+/)
    .flatMap((line) => {
      // sha256sum calls standard input `-`, which says no more than a bare hash does.
      const { sha256, name = '-' } = (GNU_LINE.exec(line.trim()) ?? BSD_LINE.exec(line.trim()))?.groups ?? {};
      return sha256 ? [{ sha256: sha256.toLowerCase(), name: posix.basename(name) }] : [];
    });
  const named = entries.filter(({ name }) => name === fileName);
  const candidates = named.length > 0 ? named : entries.filter(({ name }) => name === '-');
  const [sha256, rival] = new Set(candidates.map((entry) => entry.sha256));
  if (sha256 && !rival) return sha256;

  throw new DownloadError(
    'download-corrupt',
    `${location} holds ${rival ? 'more than one' : 'no'} SHA-256 checksum for ${fileName}`,
    'replace it with the official checksum file, and check that no proxy answers with a page of its own',
  );
}
