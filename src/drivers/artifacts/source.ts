import { BelayError } from '../../domain/errors.ts';

/** Where downloads come from. Files are asked for by their official URL, wherever they are kept. */
export interface Source {
  /** The path or URL that is really read, with no credentials. */
  locate(url: string): string;
  /** One attempt. Throws a DownloadError, at the start or midway. */
  read(url: string, signal: AbortSignal): AsyncGenerator<Buffer, void>;
  /** Throws if the source says that it lacks the file, and transfers nothing. */
  confirm(url: string, signal: AbortSignal): Promise<void>;
  /** The URL from which a node can download the file. Undefined if nodes cannot use this source. */
  addressForNodes(url: string): string | undefined;
  /** The names in a folder. Empty if the source cannot list folders. */
  list(url: string): Promise<string[]>;
  close(): Promise<void>;
}

/** Whether to retry a failure: 'passing' (temporary) and 'unreachable' are retried, and 'lasting' is not. */
export type Retryability = 'lasting' | 'passing' | 'unreachable';

export class DownloadError extends BelayError {
  constructor(
    readonly id: 'download-missing' | 'download-corrupt' | 'download-failed',
    message: string,
    remedy: string,
    readonly retryability: Retryability = 'lasting',
  ) {
    super('blocked', message, { id, remedy });
  }
}

/** Where a mirror keeps an official URL: HOST/PATH. */
export function mirrorPathOf(url: string): string {
  const { host, pathname } = new URL(url);
  return `${host}${pathname}`;
}

export function fileNameOf(url: string): string {
  return new URL(url).pathname.split('/').at(-1) ?? '';
}
