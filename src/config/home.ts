import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statfsSync,
  statSync,
  writeFileSync,
  type Stats,
} from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { BelayError, messageOf } from '../domain/errors.ts';
import { explainLocal, noHome } from '../domain/local-errors.ts';
import { pasteable } from '../domain/pasteable.ts';
import { absolutePath } from './paths.ts';

/** The version of the state folder's layout. In format 1, the database is not encrypted. */
const HOME_FORMAT = '2';
const READABLE_FORMATS = ['1', HOME_FORMAT];

const FORMAT_FILE = 'format';
/** SQLite's write-ahead log grows to 4 MiB before it is written into the database. */
const LEAST_FREE_BYTES = 8 * 2 ** 20;
const WRITABLE_BY_OTHERS = 0o022;
const OPEN_TO_OTHERS = 0o077;
const STICKY = 0o1000;
/** The entries that belay creates. A folder with any other entry is shared, and other accounts may need to read it. */
const OUR_ENTRIES =
  /^(format(\.\d+)?|server\.json|last-contact|cache|logs|run|snapshots|temporal|workers|\.DS_Store)$/;

const ANOTHER_HOME = 'Set BELAY_HOME to a folder of your own that you can write to.';

/** The state folder's path. It creates nothing, and throws if the folder exists and belongs to another account. */
export function belayHome(): string {
  const home = chosenHome() ?? join(xdgFolder('XDG_STATE_HOME', '.local/state'), 'belay');
  const format = inHome(home, () => {
    const stats = statSync(home, { throwIfNoEntry: false });
    if (stats) requireOwn(home, stats);
    return readFormat(home);
  });
  if (format !== undefined && !READABLE_FORMATS.includes(format)) {
    throw new BelayError(
      'bad-input',
      `the state folder ${home} has format ${JSON.stringify(format)}, and this belay reads format ${HOME_FORMAT}`,
      { remedy: 'Use the newer belay that wrote it, or set BELAY_HOME to another folder.' },
    );
  }
  if (format !== undefined) inHome(home, () => closeToOthers(home));
  return home;
}

/** A path to write to in the state folder. It creates the state folder, but nothing below it. */
export function homePath(...parts: string[]): string {
  const home = belayHome();
  inHome(home, () => {
    if (readFormat(home) === undefined) createHome(home);
  });
  return join(home, ...parts);
}

/** Writes this release's format into the state folder. An earlier release then refuses the folder. */
export function raiseHomeFormat(): void {
  const home = homePath();
  inHome(home, () => {
    if (readFormat(home) !== HOME_FORMAT) writeFormat(home);
  });
}

/** Throws if the disk is nearly full: the embedded Temporal server would exit or stall, and could not log why. */
export function requireRoom(): void {
  const home = homePath();
  inHome(home, () => {
    const { bsize, bfree, bavail } = statfsSync(home);
    // A file system keeps some blocks back for root.
    const freeBytes = bsize * (process.geteuid?.() === 0 ? bfree : bavail);
    if (freeBytes < LEAST_FREE_BYTES) throw Object.assign(new Error('no room'), { code: 'ENOSPC' });
  });
}

/** A path for what can be fetched again. All state folders share it. */
export function cachePath(...parts: string[]): string {
  return join(xdgFolder('XDG_CACHE_HOME', '.cache'), 'belay', ...parts);
}

function chosenHome(): string | undefined {
  const chosen = process.env.BELAY_HOME;
  if (!chosen) return undefined;
  // A systemd unit passes `~` unexpanded. But if a folder literally named `~` holds upgrades, belay keeps using it.
  return existsSync(join(chosen, FORMAT_FILE)) ? resolve(chosen) : absolutePath(chosen, process.cwd());
}

function xdgFolder(variable: string, fallback: string): string {
  const folder = process.env[variable];
  // The XDG specification says to ignore a relative path.
  if (folder && isAbsolute(folder)) return folder;
  // With an empty HOME, each working folder would get a state folder of its own.
  if (!isAbsolute(homedir())) throw noHome();
  return join(homedir(), fallback);
}

function readFormat(home: string): string | undefined {
  try {
    return readFileSync(join(home, FORMAT_FILE), 'utf8').trim();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

function createHome(home: string): void {
  // Private, because etcd snapshots land here and hold every Secret of their cluster.
  mkdirSync(home, { recursive: true, mode: 0o700 });
  // Another account may have created the folder since `belayHome` checked it.
  requireOwn(home, statSync(home));
  closeToOthers(home);
  writeFormat(home);
}

function writeFormat(home: string): void {
  const draft = join(home, `${FORMAT_FILE}.${process.pid}`);
  writeFileSync(draft, `${HOME_FORMAT}\n`, { flush: true });
  renameSync(draft, join(home, FORMAT_FILE));
}

/** Whoever can write to the state folder can swap the keys in it, and the program that belay runs. */
function requireOwn(home: string, { uid, mode }: Stats): void {
  if (uid !== process.geteuid?.()) {
    throw new BelayError('bad-input', `the state folder ${home} belongs to another account (uid ${uid})`, {
      remedy: 'Run belay as that account, or set BELAY_HOME to a folder of your own.',
    });
  }
  // A sticky folder such as /tmp is shared on purpose, so belay does not change its mode.
  if (mode & STICKY && mode & WRITABLE_BY_OTHERS) {
    throw new BelayError('bad-input', `other accounts can write to the state folder ${home}`, {
      remedy: `${ANOTHER_HOME} Or, if nobody else needs this one: chmod 700 ${pasteable(home)}`,
    });
  }
}

/** Restricts the folder's mode. A plain mkdir leaves it readable by all, and under umask 002 writable by its group. */
function closeToOthers(home: string): void {
  const { uid, mode } = statSync(home);
  if (!(mode & OPEN_TO_OTHERS)) return;
  const entries = readdirSync(home);
  const ours = entries.filter((name) => OUR_ENTRIES.test(name));
  for (const path of ours.map((name) => join(home, name))) {
    const owner = lstatSync(path, { throwIfNoEntry: false })?.uid ?? uid;
    if (owner === uid) continue;
    throw new BelayError(
      'bad-input',
      `${path} in the state folder belongs to another account (uid ${owner})`,
      {
        remedy: `If you know why, take it over: chown -R ${uid} ${pasteable(path)}. If not, set BELAY_HOME to a new folder.`,
      },
    );
  }
  const unwanted = ours.length === entries.length ? OPEN_TO_OTHERS : WRITABLE_BY_OTHERS;
  if (mode & unwanted) chmodSync(home, mode & 0o7777 & ~unwanted);
}

function inHome<Result>(home: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    const name = `the state folder ${home}`;
    const explained = explainLocal(error, { name, instead: ANOTHER_HOME });
    if (explained instanceof BelayError) throw explained;
    throw new BelayError('bad-input', `cannot use ${name}: ${messageOf(error)}`, { remedy: ANOTHER_HOME });
  }
}
