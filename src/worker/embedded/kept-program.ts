// The dev server never migrates its database, so belay keeps using the `temporal` program that created it.
import { existsSync, statSync } from 'node:fs';
import { copyFile, link, mkdir, realpath, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { cachePath, homePath } from '../../config/home.ts';
import { RecordFile } from '../local/record.ts';
import { chosenProgram, findTemporalProgram } from '../temporal/program.ts';
import { hasDatabase } from './database.ts';

interface KeptProgram {
  path: string;
  /** Changes when the file does. */
  fingerprint: string | undefined;
  /** The server last stopped with no upgrade open, so BELAY_TEMPORAL_CLI may choose another. */
  released: boolean;
}

const record = (): RecordFile<KeptProgram> => new RecordFile(homePath('temporal', 'program.json'));
const sparePath = (): string => homePath('temporal', 'spare', 'temporal');

/** Changes nothing in the state folder, but may take as long as an install. */
export async function programForDatabase(): Promise<string> {
  const kept = hasDatabase() ? record().read() : undefined;
  if (!kept) return findTemporalProgram();
  const chosen = kept.released ? chosenProgram() : undefined;
  if (chosen) return chosen;
  if (fingerprintOf(kept.path) === kept.fingerprint) return kept.path;
  return existsSync(sparePath()) ? sparePath() : findTemporalProgram();
}

/** Records the program. Call it only once the program has served the database. */
export async function keepProgram(path: string): Promise<void> {
  const kept = record().read();
  const fingerprint = fingerprintOf(path);
  const isNew = path !== sparePath() && (path !== kept?.path || fingerprint !== kept.fingerprint);
  if (isNew) {
    record().remove();
    await rm(sparePath(), { force: true });
    // Keep a spare copy, since a package manager may replace any program outside belay's versioned cache.
    if (!path.startsWith(cachePath())) await makeSpare(path);
  }
  record().write({ path, fingerprint, released: false });
}

export function releaseProgram(): void {
  const kept = record().read();
  if (kept) record().write({ ...kept, released: true });
}

async function makeSpare(path: string): Promise<void> {
  await mkdir(dirname(sparePath()), { recursive: true });
  await link(await realpath(path), sparePath()).catch(() => copyFile(path, sparePath()));
}

function fingerprintOf(path: string): string | undefined {
  const file = statSync(path, { throwIfNoEntry: false });
  return file && `${file.size} bytes, ${file.mtime.toISOString()}`;
}
