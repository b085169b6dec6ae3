import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { BelayError, messageOf } from '../domain/errors.ts';

/** The version of the state folder's layout. */
const HOME_FORMAT = 1;

const FORMAT_FILE = 'format';

/** The state folder, which may not exist yet. Looking creates nothing. */
export function belayHome(): string {
  const home = resolve(process.env.BELAY_HOME || join(xdgFolder('XDG_STATE_HOME', '.local/state'), 'belay'));
  const format = readFormat(home);
  if (format !== undefined && format !== String(HOME_FORMAT)) {
    throw new BelayError(
      'bad-input',
      `the state folder ${home} has format ${JSON.stringify(format)}, and this belay reads format ${HOME_FORMAT}`,
      { remedy: 'Use the newer belay that wrote it, or set BELAY_HOME to another folder.' },
    );
  }
  return home;
}

/** A path to write to in the state folder. It creates the state folder, but nothing below it. */
export function homePath(...parts: string[]): string {
  const home = belayHome();
  if (readFormat(home) === undefined) createHome(home);
  return join(home, ...parts);
}

/** A path for what can be fetched again. All state folders share it. */
export function cachePath(...parts: string[]): string {
  return join(xdgFolder('XDG_CACHE_HOME', '.cache'), 'belay', ...parts);
}

function xdgFolder(variable: string, fallback: string): string {
  const folder = process.env[variable];
  // The XDG specification says to ignore a relative path.
  return folder && isAbsolute(folder) ? folder : join(homedir(), fallback);
}

function readFormat(home: string): string | undefined {
  try {
    return readFileSync(join(home, FORMAT_FILE), 'utf8').trim();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw unusable(home, error);
  }
}

function createHome(home: string): void {
  try {
    // Private, because etcd snapshots land here and hold every Secret of their cluster.
    mkdirSync(home, { recursive: true, mode: 0o700 });
    const draft = join(home, `${FORMAT_FILE}.${process.pid}`);
    writeFileSync(draft, `${HOME_FORMAT}\n`, { flush: true });
    renameSync(draft, join(home, FORMAT_FILE));
  } catch (error) {
    throw unusable(home, error);
  }
}

function unusable(home: string, error: unknown): BelayError {
  return new BelayError('bad-input', `cannot use the state folder ${home}: ${messageOf(error)}`, {
    remedy: 'Set BELAY_HOME to a folder that you can write to.',
  });
}
