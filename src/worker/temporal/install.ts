/** Installs Temporal's CLI. Nothing that was downloaded is run, or kept, unless it has the SHA-256 that is pinned here. */
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { copyFile, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { explainLocal } from '../../domain/local-errors.ts';
import { abortAfter } from '../../files/timeout.ts';

export const CLI_VERSION = '1.7.0';
const INSTALL_TIMEOUT_MS = 10 * 60_000;

interface Pin {
  /** The release's archive, and its SHA-256. */
  release: { url: string; sha256: string };
  /** conda-forge's own build, and the SHA-256 of the program in it. */
  conda?: { build: string; sha256: string };
}

const release = (platform: string, sha256: string): Pin['release'] => ({
  url: `https://github.com/temporalio/cli/releases/download/v${CLI_VERSION}/temporal_cli_${CLI_VERSION}_${platform}.tar.gz`,
  sha256,
});

/** By Node.js platform and architecture. The sums come from the release's checksums.txt. */
export const PINS: Partial<Record<string, Pin>> = {
  'linux-x64': {
    release: release('linux_amd64', '8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed'),
    conda: {
      build: 'h643be8f_0',
      sha256: '6f50bfc7e0de99f61d117af39d261cab9ae7bb8a900f629ef354de79854c0060',
    },
  },
  'linux-arm64': {
    release: release('linux_arm64', 'f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3'),
  },
  'darwin-x64': {
    release: release('darwin_amd64', 'a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c'),
  },
  'darwin-arm64': {
    release: release('darwin_arm64', '88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda'),
  },
};

/** Leaves the verified program in an empty folder, as `temporal`. */
type Installer = (folder: string) => Promise<void>;

/** `condas` holds the paths of the conda programs (micromamba, mamba, conda) on this machine. */
export async function install(destination: string, pin: Pin | undefined, condas: string[]): Promise<void> {
  const failures = pin ? [] : [`belay knows no checksum of it for ${process.platform}-${process.arch}`];
  const cache = {
    name: `the cache folder ${dirname(destination)}`,
    instead: 'Set XDG_CACHE_HOME to a folder that you can write to, or put `temporal` on PATH.',
  };
  for (const [name, installer] of pin ? installers(pin, condas) : []) {
    try {
      await installWhole(destination, name, installer);
      return;
    } catch (error) {
      // A local disk error would fail the other installers too.
      const local = explainLocal(error, cache);
      if (local !== error) throw local;
      failures.push(`${name}: ${messageOf(error).trim().split('\n').at(-1) ?? ''}`);
    }
  }
  throw new BelayError('blocked', "Temporal's `temporal` program is not here, and could not be installed", {
    seen: failures,
    remedy:
      'Install it (https://docs.temporal.io/cli) and put it on PATH, name it in BELAY_TEMPORAL_CLI, or set TEMPORAL_ADDRESS to a running service.',
  });
}

/** Installs into a temporary folder and renames, so a killed or concurrent install leaves no partial program. */
async function installWhole(destination: string, name: string, installer: Installer): Promise<void> {
  await mkdir(dirname(destination), { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(`${destination}.install-`);
  process.stderr.write(`Installing Temporal's CLI ${CLI_VERSION} from ${name}; this happens once.\n`);
  try {
    await installer(folder);
    await rename(join(folder, 'temporal'), destination);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function installers({ release: archive, conda: build }: Pin, condas: string[]): [name: string, Installer][] {
  return [
    ...condas.flatMap((conda): [string, Installer][] =>
      build ? [[`conda-forge, through ${conda}`, (folder) => fromCondaForge(conda, build, folder)]] : [],
    ),
    ['its release', (folder) => fromRelease(archive, folder)],
  ];
}

async function fromCondaForge(conda: string, pin: NonNullable<Pin['conda']>, folder: string): Promise<void> {
  const [prefix, program] = [join(folder, 'environment'), join(folder, 'temporal')];
  const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  await run(conda, ['create', ...options, `temporalio-cli=${CLI_VERSION}=${pin.build}`]);
  // Copy the program, since the conda environment's file is a link into conda's cache, which may change.
  await copyFile(join(prefix, 'bin', 'temporal'), program);
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(program)) hash.update(chunk as Buffer);
  if (hash.digest('hex') !== pin.sha256) throw notAsPinned('the program', pin.sha256);
}

async function fromRelease({ url, sha256 }: Pin['release'], folder: string): Promise<void> {
  // Loaded late: nearly every command imports this module, and finds the program already installed.
  const { ArtifactCache } = await import('../../drivers/artifacts/cache.ts');
  const downloads = new ArtifactCache({ directory: join(folder, 'downloads') });
  try {
    const artifacts = downloads.artifacts(abortAfter(INSTALL_TIMEOUT_MS));
    const { path } = await artifacts.fetch({ url, checksumUrl: '', sha256 });
    await run('tar', ['-xzof', path, '-C', folder, 'temporal']);
  } catch (error) {
    throw error instanceof BelayError && error.details.id === 'download-corrupt'
      ? notAsPinned(url, sha256)
      : error;
  } finally {
    await downloads.close();
  }
}

async function run(program: string, words: string[]): Promise<void> {
  await promisify(execFile)(program, words, { timeout: INSTALL_TIMEOUT_MS });
}

function notAsPinned(what: string, sha256: string): Error {
  return new Error(`${what} does not have the SHA-256 ${sha256}`);
}
