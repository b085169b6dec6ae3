// The dev server writes its schema only when it creates the file, so a kill during its first start leaves a database
// that never works. A marker file next to the database exists from before that start until the start has succeeded.
import { chmodSync, existsSync, lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { belayHome, homePath, raiseHomeFormat } from '../../config/home.ts';
import { BelayError } from '../../domain/errors.ts';
import { syncFolder } from '../local/private-file.ts';
import { ensureKeys, keysPathIn } from '../proxy/keys.ts';
import { serverRecord, temporalFolder } from './layout.ts';

/** A relative path, because the server reads it as a URI and BELAY_HOME may contain `#`, `?` or `%`. */
export const DATABASE_IN_HOME = 'temporal/temporal.db';
/** The database file is last, so an interrupted move is noticed and resumed. */
const FILE_SUFFIXES = ['-journal', '-wal', '-shm', ''];
const UNFINISHED_IN_HOME = 'temporal/unfinished';

export function hasDatabase(): boolean {
  const home = belayHome();
  const exists = existsSync(join(home, DATABASE_IN_HOME)) || misplacedDatabase() !== undefined;
  return exists && !existsSync(join(home, UNFINISHED_IN_HOME));
}

/** State folder format 1 gave the server the full path, so its database landed at the part before any `#` or `?`. */
function misplacedDatabase(): string | undefined {
  const home = belayHome();
  const [path = ''] = home.split(/[#?]/);
  const file = path === home || !existsSync(home) ? undefined : lstatSync(path, { throwIfNoEntry: false });
  if (!file?.isFile() || file.uid !== process.geteuid?.()) return undefined;
  const { namespaceId, proxy } = serverRecord().read() ?? {};
  return namespaceId && !proxy ? path : undefined;
}

/** Leaves either a complete database or none, and makes sure that its keys exist. The server must not be running. */
export function prepareDatabase(): void {
  const folder = temporalFolder();
  // BELAY_HOME may be a folder that others can read.
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, 0o700);

  const misplaced = misplacedDatabase();
  for (const suffix of FILE_SUFFIXES) {
    if (misplaced && existsSync(misplaced + suffix))
      renameSync(misplaced + suffix, homePath(DATABASE_IN_HOME + suffix));
  }

  if (!hasDatabase()) {
    writeFileSync(homePath(UNFINISHED_IN_HOME), '');
    syncFolder(folder);
    for (const suffix of FILE_SUFFIXES) rmSync(homePath(DATABASE_IN_HOME + suffix), { force: true });
  } else if (serverRecord().read()?.proxy && !existsSync(keysPathIn(folder))) {
    throw new BelayError(
      'bad-input',
      `${keysPathIn(folder)} is missing, and the operations cannot be read without it`,
      {
        remedy:
          'Put it back from your backup. Or set BELAY_HOME to a new folder, and run belay upgrade --take-over.',
      },
    );
  }
  raiseHomeFormat();
  ensureKeys(folder, hasDatabase() ? undefined : { runs: {}, digests: [] });
}

/** Removes the marker before any client connects, so a discarded database never held an upgrade. */
export function finishDatabase(): void {
  rmSync(homePath(UNFINISHED_IN_HOME), { force: true });
  syncFolder(temporalFolder());
}
