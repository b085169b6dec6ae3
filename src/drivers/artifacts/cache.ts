import { buffer } from 'node:stream/consumers';
import type { Artifact, Artifacts, Download } from '../../domain/artifacts/downloads.ts';
import { readChecksum } from './checksum-file.ts';
import { DEFAULT_LIMITS, type DownloadLimits } from './limits.ts';
import { checksumSourceFor, isPlainHttp, sourceFor } from './mirror.ts';
import { newestPatch } from './releases.ts';
import { SharedWork } from './shared-work.ts';
import { DownloadError, fileNameOf, type Source } from './source.ts';
import { Store } from './store.ts';
import { Transfer } from './transfer.ts';

export interface CacheOptions {
  directory: string;
  /** A folder or an http(s) URL that holds each official URL as HOST/PATH. */
  mirror?: string;
  /** A folder or an https URL, laid out alike. By default the mirror, or the official sites if that is plain http. */
  checksums?: string;
}

/** Downloads, checked against their checksums and kept on disk. */
export class ArtifactCache {
  readonly #source: Source;
  readonly #checksumSource: Source;
  readonly #options: CacheOptions;
  readonly #store: Store;
  readonly #limits: DownloadLimits;
  readonly #closing = new AbortController();
  readonly #fetches = new Map<string, SharedWork<Artifact>>();
  readonly #recent = new Map<string, { artifact: Artifact; untilMs: number }>();

  /** Throws `bad-input` for a mirror that is neither a path nor an http(s) URL. Touches nothing. */
  constructor(options: CacheOptions, limits: Partial<DownloadLimits> = {}) {
    this.#source = sourceFor(options.mirror);
    this.#checksumSource = checksumSourceFor(options.mirror, options.checksums);
    this.#options = options;
    this.#store = new Store(options.directory);
    this.#limits = { ...DEFAULT_LIMITS, ...limits };
  }

  /** Its fetches throw the signal's reason when it fires. A transfer goes on while others wait for it. */
  artifacts(signal: AbortSignal): Artifacts {
    const ends = (): AbortSignal => AbortSignal.any([signal, this.#closing.signal]);
    return {
      fetch: (download) => this.#fetch(download, ends()),
      newestPatch: (series, product = 'kubernetes') =>
        newestPatch(this.#source, new Transfer(this.#source, this.#limits, ends()), series, product),
    };
  }

  async close(): Promise<void> {
    this.#closing.abort(new DownloadError('download-failed', 'belay stopped its downloads', 'run it again'));
    await Promise.all([this.#source.close(), this.#checksumSource.close()]);
    await Promise.all([...this.#fetches.values()].map((work) => work.settled()));
  }

  async #fetch(download: Download, signal: AbortSignal): Promise<Artifact> {
    signal.throwIfAborted();
    const id = `${download.url} ${download.sha256 ?? download.checksumUrl}`;
    const recent = this.#recent.get(id);
    if (recent && performance.now() < recent.untilMs) return recent.artifact;

    let work = this.#fetches.get(id);
    if (!work?.joinable) {
      work = new SharedWork(async (unwanted) => {
        const sha256 = await this.#obtain(download, unwanted);
        const artifact = {
          path: this.#store.pathOf(sha256),
          sha256,
          url: this.#source.addressForNodes(download.url),
        };
        this.#recent.set(id, { artifact, untilMs: performance.now() + this.#limits.freshMs });
        return artifact;
      });
      this.#fetches.set(id, work);
    }
    return work.join(signal);
  }

  /** Puts the file into the store and returns its hash. A cached checksum is used only if the source is unreachable. */
  async #obtain(download: Download, signal: AbortSignal): Promise<string> {
    const { url } = download;
    const transfer = new Transfer(this.#source, this.#limits, signal);
    // Checksums are kept by their source, so that one source's checksum is never used for another.
    const location = this.#checksumSource.locate(url);
    if (download.sha256 && (await this.#store.has(download.sha256, signal))) return download.sha256;

    let sha256: string;
    try {
      sha256 = download.sha256 ?? (await this.#readChecksum(download, signal));
    } catch (error) {
      if (!(error instanceof DownloadError) || error.retryability !== 'unreachable') throw error;
      signal.throwIfAborted();
      const remembered = await this.#store.recallChecksum(location);
      if (remembered && (await this.#store.has(remembered, signal))) return remembered;
      throw error;
    }

    // Recorded before the transfer, so that after an outage belay does not use a file that the source has replaced.
    await this.#store.rememberChecksum(location, sha256);
    if (await this.#store.has(sha256, signal)) {
      await transfer.confirm(url);
    } else {
      await transfer.read(url, this.#limits.maxFileBytes, (chunks) =>
        this.#store.add(sha256, chunks, (actual) => this.#corrupt(download, sha256, actual)),
      );
    }
    signal.throwIfAborted();
    return sha256;
  }

  async #readChecksum({ url, checksumUrl }: Download, signal: AbortSignal): Promise<string> {
    const source = this.#checksumSource;
    const bytes = await new Transfer(source, this.#limits, signal)
      .read(checksumUrl, this.#limits.maxChecksumBytes, buffer)
      .catch((error: unknown) => {
        throw error instanceof DownloadError ? this.#withChecksumRemedy(error) : error;
      });
    return readChecksum(bytes, fileNameOf(url), source.locate(checksumUrl));
  }

  /** The source's remedy is about the mirror, and would mislead where checksums come from elsewhere. */
  #withChecksumRemedy(error: DownloadError): DownloadError {
    const { mirror, checksums } = this.#options;
    if (checksums === undefined && !isPlainHttp(mirror)) return error;
    const [why, remedy] =
      checksums === undefined
        ? [
            'the mirror is plain http, so its own checksums are not used',
            'give --checksums a folder of trusted checksums (belay fetch --help shows how to fill one), or serve the mirror over https',
          ]
        : [
            'checksums come from --checksums',
            'check that the folder of --checksums has all that this upgrade needs (belay fetch --help shows how to fill one)',
          ];
    return new DownloadError(error.id, `${error.message}; ${why}`, remedy, error.retryability);
  }

  #corrupt({ url, checksumUrl, sha256 }: Download, expected: string, actual: string): DownloadError {
    const location = this.#source.locate(url);
    if (sha256) {
      const message = `${location} has the SHA-256 ${actual}, but the settings say ${expected}`;
      return new DownloadError(
        'download-corrupt',
        message,
        'check the checksum that you gave against the release',
      );
    }
    return new DownloadError(
      'download-corrupt',
      `${location} has the SHA-256 ${actual}, but ${this.#checksumSource.locate(checksumUrl)} says ${expected}`,
      location === url
        ? 'try again, and if it persists, check what a proxy on the way does to the file'
        : `copy both files into the mirror again, from ${url} and ${checksumUrl}`,
    );
  }
}
