// The dev server writes its schema only into a file that does not exist, so a kill during its first start leaves
// a database that never works. A marker lies beside the file from before that start until it has succeeded.
import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { belayHome, homePath } from '../../config/home.ts';

const FOLDER = 'temporal';
const DATABASE = 'temporal.db';
const UNFINISHED = 'unfinished';

export function hasDatabase(): boolean {
  const folder = join(belayHome(), FOLDER);
  return existsSync(join(folder, DATABASE)) && !existsSync(join(folder, UNFINISHED));
}

/** The path to start the server on: a finished database, or no file at all. */
export function prepareDatabase(): string {
  const path = homePath(FOLDER, DATABASE);
  if (!hasDatabase()) {
    // BELAY_HOME may be a folder that others can read.
    mkdirSync(homePath(FOLDER), { recursive: true, mode: 0o700 });
    writeFileSync(homePath(FOLDER, UNFINISHED), '');
    syncFolder();
    for (const suffix of ['', '-journal', '-wal', '-shm']) rmSync(path + suffix, { force: true });
  }
  return path;
}

/** Comes before any client is let in, so a database that is thrown away has never held an upgrade. */
export function finishDatabase(): void {
  rmSync(homePath(FOLDER, UNFINISHED), { force: true });
  syncFolder();
}

function syncFolder(): void {
  const descriptor = openSync(homePath(FOLDER), 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
