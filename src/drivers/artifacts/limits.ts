export interface DownloadLimits {
  /** The longest time with no byte from the source. */
  stallTimeoutMs: number;
  /** One pause for each further attempt after a failure that may pass. */
  retryDelaysMs: readonly number[];
  /** How long a checksum from the source is trusted before the source is asked again. */
  freshMs: number;
  maxChecksumBytes: number;
  /** Keeps a source that never stops from filling the disk. */
  maxFileBytes: number;
}

export const DEFAULT_LIMITS: DownloadLimits = {
  stallTimeoutMs: 30_000,
  retryDelaysMs: [500, 2000],
  freshMs: 5000,
  maxChecksumBytes: 2 ** 20,
  maxFileBytes: 2 ** 31,
};
