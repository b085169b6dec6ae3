/** Fetches charts and manifests: from the mirror if there is one, and else from where belay.yaml says. */
import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { buffer } from 'node:stream/consumers';

import type { Chart } from '../../domain/addons/settings.ts';
import { type Artifacts, type Download, isMissing } from '../../domain/artifacts/downloads.ts';
import { BelayError, expected } from '../../domain/errors.ts';
import { isLoopback } from '../../domain/integrations/integrations.ts';
import { causeOfReadError, MIB, readSmallFile } from '../../files/read.ts';
import { HttpSource } from '../artifacts/http-source.ts';
import { DEFAULT_LIMITS } from '../artifacts/limits.ts';
import { Transfer } from '../artifacts/transfer.ts';
import { withHelm } from './helm.ts';

const LARGEST_MIB = 64;

export type AddonFile = (Chart | { location: string }) & { sha256?: string };

interface Fetched {
  bytes: Buffer;
  sha256: string;
}

export function nameOfFile(file: AddonFile): string {
  return 'location' in file ? file.location : `the chart ${file.chart} ${file.version}`;
}

/** Under which URL a mirror keeps it. Undefined for a file on this machine. */
export function downloadOf(file: AddonFile): Download | undefined {
  const path =
    'location' in file
      ? file.location
      : `${[file.repository, file.chart].filter(Boolean).join('/')}-${file.version}.tgz`;
  const url = path.replace(/^oci:/, 'https:');
  return isAbsolute(url) ? undefined : { url, checksumUrl: `${url}.sha256` };
}

export class AddonFiles {
  /** By checksum, so that a rollback needs no network that the failed addon may have taken away. */
  readonly #fetched = new Map<string, Fetched>();

  async fetch(file: AddonFile, mirror: Artifacts | undefined, signal: AbortSignal): Promise<Fetched> {
    const kept = this.#fetched.get(file.sha256 ?? '');
    if (kept) return kept;
    const bytes = await bytesOf(file, mirror, signal);
    const fetched = { bytes, sha256: createHash('sha256').update(bytes).digest('hex') };
    if (file.sha256 === undefined) return fetched;
    if (fetched.sha256 !== file.sha256) {
      const message = `${nameOfFile(file)} has the SHA-256 ${fetched.sha256}, and had ${file.sha256} in the plan`;
      throw new BelayError('blocked', message, {
        id: 'addon-unavailable',
        remedy: 'find out who replaced it; then abort, and plan again',
      });
    }
    this.#fetched.set(fetched.sha256, fetched);
    return fetched;
  }
}

async function bytesOf(file: AddonFile, mirror: Artifacts | undefined, signal: AbortSignal): Promise<Buffer> {
  const download = downloadOf(file);
  if (mirror && download) return readMirrored(mirror, download);
  if (!('location' in file)) return pull(file, signal);
  if (!download) return readLocal(file.location);
  const source = new HttpSource();
  return new Transfer(source, DEFAULT_LIMITS, signal)
    .read(download.url, LARGEST_MIB * MIB, buffer)
    .finally(() => source.close());
}

/** The mirror's own remedy is to copy the URL. But a chart's is only a name in the mirror, and no maker publishes its checksum. */
async function readMirrored(mirror: Artifacts, download: Download): Promise<Buffer> {
  const { path } = await mirror.fetch(download).catch((error: unknown) => {
    if (!isMissing(error)) throw error;
    const { message, details } = expected(error);
    const remedy = 'fetch the listed addons into the mirror (belay fetch --help shows how)';
    throw new BelayError('blocked', message, { ...details, remedy });
  });
  return readFile(path);
}

function readLocal(path: string): Buffer {
  try {
    return readSmallFile(path, LARGEST_MIB);
  } catch (error) {
    const remedy =
      'put the manifests of the installed version, and of each listed one, where belay.yaml says';
    throw new BelayError('blocked', `${path}: ${causeOfReadError(error)}`, {
      id: 'addon-unavailable',
      remedy,
    });
  }
}

/** Helm uses the credentials of its own `registry login` and `repo add`. */
function pull(file: Chart, signal: AbortSignal): Promise<Buffer> {
  const { chart, repository, version } = file;
  const from = repository ? [`--repo=${repository}`] : isLoopback(chart) ? ['--plain-http'] : [];
  return withHelm(undefined, signal, async (helm) => {
    const pullAs = (tag: string): Promise<Buffer> =>
      helm.read('helm pull', [...from, `--version=${tag}`, `--destination=${helm.folder}`, '--', chart]);
    await pullAs(version)
      // To a registry, v1.2.3 is another tag.
      .catch((error: unknown) =>
        repository
          ? Promise.reject(expected(error))
          : pullAs(`v${version}`).catch(() => Promise.reject(expected(error))),
      )
      .catch((error: unknown) => {
        const remedy = 'check its name, its repository and its version in belay.yaml';
        throw new BelayError('blocked', `${nameOfFile(file)}: ${expected(error).message}`, {
          id: 'addon-unavailable',
          remedy,
          ...expected(error).details,
        });
      });
    const [archive = ''] = (await readdir(helm.folder)).filter((name) => name.endsWith('.tgz'));
    return readFile(join(helm.folder, archive));
  });
}
