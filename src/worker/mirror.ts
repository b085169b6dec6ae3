import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withFullTarget } from '../activities/target.ts';
import { homePath } from '../config/home.ts';
import { seriesBetween } from '../domain/hops.ts';
import { mirrorContents, type MirrorOrder } from '../domain/mirror-contents.ts';
import { compareVersions, seriesOf } from '../domain/version.ts';
import { ArtifactCache } from '../drivers/artifacts/cache.ts';
import { imagesOf } from '../drivers/artifacts/image-list.ts';
import { MirrorWriter, place } from '../drivers/artifacts/mirror-writer.ts';

export interface MirrorRequest extends Omit<MirrorOrder, 'versions'> {
  mirror: string;
  /** Another mirror, in place of the official sites. */
  source?: string;
  /** Where the checksums come from, if not from the source. */
  checksums?: string;
  /** The cluster's minor now, where it is more than one hop away. */
  from?: string;
  onProgress: (line: string) => void;
}

export interface FilledMirror {
  versions: string[];
  files: { url: string; path: string; sha256: string }[];
  images: string[];
}

export async function fillMirror(request: MirrorRequest): Promise<FilledMirror> {
  const { mirror, source, checksums, from, onProgress } = request;
  const cache = new ArtifactCache({ directory: homePath('cache', 'downloads'), mirror: source, checksums });
  // Each transfer has its own deadline, which a slow line does not run down.
  const artifacts = cache.artifacts(new AbortController().signal);
  const writer = new MirrorWriter(mirror);
  try {
    const spec = await withFullTarget(artifacts, request.spec);
    const versions = new Set([...(spec.via ?? []), ...(spec.to ? [spec.to] : [])]);
    const named = [...versions].map(seriesOf);
    for (const series of from && spec.to ? seriesBetween(`${from}.0`, spec.to) : []) {
      if (!named.includes(series)) versions.add(await artifacts.newestPatch(series));
    }
    const filled: FilledMirror = { versions: [...versions].sort(compareVersions), files: [], images: [] };

    for (const download of mirrorContents({ ...request, spec, versions: filled.versions })) {
      onProgress(`fetching ${download.url}`);
      const artifact = await artifacts.fetch(download);
      filled.files.push({
        url: download.url,
        path: await writer.add(download, artifact),
        sha256: artifact.sha256,
      });
    }
    for (const version of filled.versions) await writer.markNewest(seriesOf(version));
    const images = await Promise.all(filled.versions.map((version) => imagesOf(artifacts, version)));
    filled.images = [...new Set(images.flat())];
    if (filled.images.length > 0) {
      await place(join(mirror, 'images.txt'), (draft) => writeFile(draft, `${filled.images.join('\n')}\n`));
    }
    return filled;
  } finally {
    await cache.close();
  }
}
