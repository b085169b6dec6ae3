import { parse, TomlError } from 'smol-toml';
import { z } from 'zod';
import { BelayError } from '../../../domain/errors.ts';
import { isConfig, valueAt } from '../../../domain/facts/flags-and-config.ts';
import type { OciRuntime, RuntimeChange } from '../../../domain/runtime/runtime.ts';
import type { Remote } from '../remote.ts';
import { decoded, text } from '../shapes.ts';
import type { Release } from './release.ts';

/** What belay needs of a runtime's effective configuration. */
export interface RuntimeSettings {
  /** The default one. A bare name is looked up in PATH. */
  oci: Pick<OciRuntime, 'path' | 'root'>;
  sandboxImage: string;
  cgroupDriver?: string;
  disablesCri?: boolean;
}

/** Where the runtimes differ. */
export interface RuntimeDriver {
  unit: string;
  /** Its program, where that is not named after the unit. */
  daemon?: string;
  /** Undefined for what is not its configuration. */
  settingsIn(config: string): RuntimeSettings | undefined;
  /** Adds the files of the change to the release, and returns the settings that they come to. */
  prepare(remote: Remote, release: Release, change: RuntimeChange): Promise<RuntimeSettings>;
}

export type Table = Record<string, unknown>;

/** Configuration may hold registry passwords, so an error gives the line's number and never its text. */
export function parseToml(content: string, what: string): Table {
  try {
    return parse(content.replace(/^\uFEFF/, ''), { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new BelayError('blocked', `line ${error.line} of ${what} is not valid TOML`, {
      remedy: 'mend that file',
    });
  }
}

export function tableAt(root: Table, ...keys: string[]): Table | undefined {
  const value = valueAt(root, ...keys);
  return isConfig(value) ? value : undefined;
}

/** Undefined where it is empty too, which both runtimes take for unset. */
export function textAt(table: Table | undefined, key: string): string | undefined {
  const value = table?.[key];
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** The file in which belay sets the OCI runtime. It may not exist yet. */
export async function readOwnSettings(
  remote: Remote,
  unit: string,
): Promise<{ path: string; content: string }> {
  return remote.ask([`${unit}_settings`], z.object({ path: text, content: decoded.default('') }));
}

/** Has this program read the node's configuration, with the draft in place of belay's part of it. */
export async function dumpConfig(
  remote: Remote,
  unit: string,
  program: string,
  draft?: string,
): Promise<string> {
  try {
    const argv = draft === undefined ? [program] : [program, draft];
    return (await remote.ask([`dump_${unit}_config`, ...argv], z.object({ config: decoded }))).config;
  } catch (error) {
    if (!(error instanceof BelayError) || error.kind !== 'undecided') throw error;
    throw new BelayError('blocked', `the new ${unit} rejects the node's configuration`, {
      seen: error.details.seen,
      remedy: 'change the configuration so that both versions accept it',
    });
  }
}
