/** Reads and appends to the known_hosts files on disk. */
import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { BelayError } from '../../domain/errors.ts';
import type { Route } from '../../domain/ssh/route.ts';
import { readSmallFile } from '../../files/read.ts';
import { whyUnreadable } from './file-errors.ts';
import { KnownHostsFile } from './known-hosts.ts';
import { labelOf } from './labels.ts';

const MAX_FILE_MIB = 64;
const GLOBAL_FILES = ['/etc/ssh/ssh_known_hosts'];

export class KnownHostsFiles {
  readonly #namedFile: string | undefined;
  readonly #parsed = new Map<string, { version: string; file: KnownHostsFile }>();

  /** `namedFile` replaces every other file. Throws `bad-input` if it cannot be read. */
  constructor(namedFile?: string) {
    this.#namedFile = namedFile;
    if (namedFile === undefined) return;
    try {
      this.#read(namedFile);
    } catch (error) {
      throw new BelayError('bad-input', `the known_hosts file ${namedFile} ${whyUnreadable(error)}`, {
        id: 'ssh-known-hosts-unusable',
        remedy: 'give --known-hosts a readable file; belay host-keys can fill an empty one',
      });
    }
  }

  /** Whether one file replaces every other source of host keys. */
  get isNamed(): boolean {
    return this.#namedFile !== undefined;
  }

  /** The file to which a new key of this machine belongs. */
  ownFileOf(route: Route): string {
    return this.#namedFile ?? userFilesOf(route)[0];
  }

  /** Returns the files' current content, so that a key that is added during an upgrade is trusted. */
  filesOf(route: Route): KnownHostsFile[] {
    const named = this.#namedFile;
    const paths = named ? [named] : [...userFilesOf(route), ...(route.globalKnownHostsFiles ?? GLOBAL_FILES)];
    return paths.flatMap((path) => {
      try {
        return [this.#read(path)];
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        if (!named && (code === 'ENOENT' || code === 'ENOTDIR')) return [];
        // Without this file, a changed or revoked key would be taken for a new one.
        const message = `cannot check the host key of ${labelOf(route)}: ${path} ${whyUnreadable(error)}`;
        throw new BelayError('denied', message, {
          id: 'ssh-known-hosts-unusable',
          remedy: `make ${path} a file that this user can read`,
        });
      }
    });
  }

  append(path: string, lines: string[]): void {
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      // The first newline is for a file whose last line has none.
      appendFileSync(path, `\n${lines.join('\n')}\n`, { mode: 0o600 });
    } catch (error) {
      const { code = 'unknown error' } = error as NodeJS.ErrnoException;
      throw new BelayError('bad-input', `the known_hosts file ${path} cannot be written (${code})`, {
        id: 'ssh-known-hosts-unusable',
        remedy: 'make it writable, or name another file with --known-hosts',
      });
    }
  }

  /** Parses a file once for each change to it. */
  #read(path: string): KnownHostsFile {
    const { ino, size, ctimeNs } = statSync(path, { bigint: true });
    const version = [ino, size, ctimeNs].join();
    const kept = this.#parsed.get(path);
    if (kept?.version === version) return kept.file;
    const file = new KnownHostsFile(path, readSmallFile(path, MAX_FILE_MIB).toString());
    this.#parsed.set(path, { version, file });
    return file;
  }
}

function userFilesOf({ knownHostsFiles = [] }: Route): [string, ...string[]] {
  const [first = join(homedir(), '.ssh', 'known_hosts'), ...others] = knownHostsFiles;
  return [first, ...others];
}
