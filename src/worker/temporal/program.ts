import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { cachePath } from '../../config/home.ts';
import { BelayError } from '../../domain/errors.ts';
import { isExecutableFile } from '../../files/read.ts';
import { CLI_VERSION, install, PINS } from './install.ts';

const CONDA_PROGRAMS = ['micromamba', 'mamba', 'conda'];

/** The path of Temporal's command line program, which holds the dev server. Installs it if need be. */
export async function findTemporalProgram(pins = PINS): Promise<string> {
  const chosen = chosenProgram();
  if (chosen) return chosen;
  const cached = cachePath(`temporal-${CLI_VERSION}`, 'temporal');
  const found = isExecutableFile(cached) ? cached : onPath('temporal');
  if (found) return found;
  const condas = CONDA_PROGRAMS.flatMap((name) => onPath(name) ?? []);
  await install(cached, pins[`${process.platform}-${process.arch}`], condas);
  return cached;
}

/** The program that BELAY_TEMPORAL_CLI names. A bad value is an error, with no fallback to another program. */
export function chosenProgram(): string | undefined {
  const chosen = process.env.BELAY_TEMPORAL_CLI;
  if (!chosen) return undefined;
  const path = chosen.includes('/') ? resolve(chosen) : onPath(chosen);
  if (path && isExecutableFile(path)) return path;
  throw new BelayError('bad-input', `BELAY_TEMPORAL_CLI names ${chosen}, which is not a program`, {
    remedy: "Set it to the path of Temporal's `temporal` program, or unset it.",
  });
}

function onPath(name: string): string | undefined {
  // Skip relative PATH entries, which would run a program from the current folder.
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name)).find(isExecutableFile);
}
