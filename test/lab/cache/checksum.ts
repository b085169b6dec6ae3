import { writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { sha256Of } from './image.ts';

/** Writes what `sha256sum NAME` prints. */
export async function writeChecksum(file: string, checksumFile = `${file}.sha256sum`): Promise<void> {
  await writeFile(checksumFile, `${await sha256Of(file)}  ${basename(file)}\n`);
}
