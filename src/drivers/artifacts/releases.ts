import { buffer } from 'node:stream/consumers';
import type { Product } from '../../domain/artifacts/downloads.ts';
import { newest, seriesOf } from '../../domain/version.ts';
import { decodeText } from '../../files/text.ts';
import { DownloadError, type Source } from './source.ts';
import type { Transfer } from './transfer.ts';

const MAX_MARKER_BYTES = 2 ** 20;

interface Site {
  /** What the name of a minor's marker begins with. */
  marker: string;
  folder: string;
  /** Finds the tag in the name of an entry of that folder. */
  entry: RegExp;
  remedy: (series: string) => string;
}

const SITES: Record<Product, Site> = {
  kubernetes: {
    marker: 'https://dl.k8s.io/release/stable-',
    folder: 'https://dl.k8s.io/release/',
    entry: /^(.*)$/,
    remedy: (series) => `name the release in full, as ${series}.PATCH`,
  },
  'cri-o': {
    marker: 'https://storage.googleapis.com/cri-o/latest-',
    folder: 'https://storage.googleapis.com/cri-o/artifacts/',
    entry: /^cri-o\.\w+\.(v[\d.]+)\.tar\.gz$/,
    remedy: (series) => `write v${series}.PATCH into that file, or name the release with --runtime-version`,
  },
};

/** The file that names a minor's latest release. */
export function markerOf(series: string, product: Product): string {
  return `${SITES[product].marker}${series}.txt`;
}

/** The newest release of the minor that a folder mirror holds. Undefined for a source that cannot list folders. */
export async function newestListed(
  source: Source,
  series: string,
  product: Product,
): Promise<string | undefined> {
  const { folder, entry } = SITES[product];
  const tags = (await source.list(folder)).flatMap((name) => entry.exec(name)?.[1] ?? []);
  return newest(tags.flatMap((tag) => releaseIn(tag, series) ?? []));
}

/** A folder mirror needs no marker file, since belay can list its releases. */
export async function newestPatch(
  source: Source,
  transfer: Transfer,
  series: string,
  product: Product,
): Promise<string> {
  const listed = await newestListed(source, series, product);
  if (listed) return listed;
  const url = markerOf(series, product);
  const marker = await transfer.read(url, MAX_MARKER_BYTES, buffer);
  const version = releaseIn(decodeText(marker).trim(), series);
  if (version) return version;
  const message = `${source.locate(url)} names no release of ${series}`;
  throw new DownloadError('download-corrupt', message, SITES[product].remedy(series));
}

function releaseIn(text: string, series: string): string | undefined {
  const version = /^v((?:(?:0|[1-9]\d{0,5})\.){2}(?:0|[1-9]\d{0,5}))$/.exec(text)?.[1];
  return version && seriesOf(version) === series ? version : undefined;
}
