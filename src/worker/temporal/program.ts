import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { cachePath } from '../../config/home.ts';
import { BelayError, messageOf } from '../../domain/errors.ts';

const CLI_VERSION = '1.7.0';
const CONDA_PROGRAMS = ['micromamba', 'mamba', 'conda'];
const INSTALL_TIMEOUT_MS = 10 * 60_000;

/** Fetches the program into an empty folder, and says where it is. */
type Installer = (folder: string) => Promise<string>;

/** The path of Temporal's command line program, which holds the dev server. Installs it if need be. */
export async function findTemporalProgram(): Promise<string> {
  const cached = cachePath(`temporal-${CLI_VERSION}`, 'temporal');
  return chosenProgram() ?? (isProgram(cached) ? cached : onPath('temporal')) ?? (await install(cached));
}

/** The program that BELAY_TEMPORAL_CLI names. A wrong choice is an error, never a reason to run another. */
export function chosenProgram(): string | undefined {
  const chosen = process.env.BELAY_TEMPORAL_CLI;
  if (!chosen) return undefined;
  const path = chosen.includes('/') ? resolve(chosen) : onPath(chosen);
  if (path && isProgram(path)) return path;
  throw new BelayError('bad-input', `BELAY_TEMPORAL_CLI names ${chosen}, which is not a program`, {
    remedy: "Set it to the path of Temporal's `temporal` program, or unset it.",
  });
}

async function install(destination: string): Promise<string> {
  const failures: string[] = [];
  await mkdir(dirname(destination), { recursive: true });
  for (const [name, installer] of installers()) {
    process.stderr.write(`Installing Temporal's CLI ${CLI_VERSION} through ${name}; this happens once.\n`);
    // The cache only ever holds a whole program, however many installs run or are killed.
    const folder = await mkdtemp(`${destination}.install-`);
    try {
      await copyFile(await installer(folder), join(folder, 'whole'));
      await rename(join(folder, 'whole'), destination);
      return destination;
    } catch (error) {
      failures.push(`${name}: ${messageOf(error).trim().split('\n').at(-1) ?? ''}`);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  throw new BelayError('blocked', "Temporal's `temporal` program is not here, and could not be installed", {
    seen: failures,
    remedy: 'Put it on PATH, name it in BELAY_TEMPORAL_CLI, or set TEMPORAL_ADDRESS to a running service.',
  });
}

function installers(): [name: string, Installer][] {
  const condas = CONDA_PROGRAMS.flatMap((name): [string, Installer][] => {
    const conda = onPath(name);
    return conda ? [[name, (folder) => fromCondaForge(conda, folder)]] : [];
  });
  return [...condas, ["Temporal's SDK", fromSdk]];
}

async function fromCondaForge(conda: string, folder: string): Promise<string> {
  const prefix = join(folder, 'environment');
  const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  await promisify(execFile)(conda, ['create', ...options, `temporalio-cli=${CLI_VERSION}`], {
    timeout: INSTALL_TIMEOUT_MS,
  });
  return join(prefix, 'bin', 'temporal');
}

/** The SDK has no call that only downloads, so this starts a server and stops it again. */
async function fromSdk(folder: string): Promise<string> {
  const script = `
    const { TestWorkflowEnvironment } = require(process.argv[1]);
    const executable = { type: 'cached-download', downloadDir: process.argv[2], version: process.argv[3] };
    TestWorkflowEnvironment.createLocal({ server: { executable, startupTimeout: '60s' } }).then(
      (server) => server.teardown(),
      (error) => { console.error(error.message); process.exit(1); },
    );`;
  const sdk = createRequire(import.meta.url).resolve('@temporalio/testing');
  // In a process of its own, because the download can neither be cancelled nor kept from printing.
  await promisify(execFile)(process.execPath, ['--eval', script, sdk, folder, `v${CLI_VERSION}`], {
    timeout: INSTALL_TIMEOUT_MS,
  });
  const [program] = await readdir(folder);
  if (!program) throw new Error('the download left no file');
  return join(folder, program);
}

function onPath(name: string): string | undefined {
  // A relative entry would run whatever lies in the current folder.
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
