import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withFullTarget } from '../activities/plan/target.ts';
import { homePath } from '../config/home.ts';
import { isMissing } from '../domain/artifacts/downloads.ts';
import { mirrorContents, type MirrorSettings } from '../domain/artifacts/mirror-contents.ts';
import { seriesBetween } from '../domain/operations/upgrade/hops.ts';
import { compareVersions, seriesOf } from '../domain/version.ts';
import { mirrorAddons } from '../drivers/addons/mirror.ts';
import { ArtifactCache } from '../drivers/artifacts/cache.ts';
import { listImages, type ImageList } from '../drivers/artifacts/image-list.ts';
import { MirrorWriter, place } from '../drivers/artifacts/mirror-writer.ts';

interface MirrorRequest extends Omit<MirrorSettings, 'versions'> {
  mirror: string;
  /** Another mirror, in place of the official sites. */
  source?: string;
  /** Where the checksums come from, if not from the source. */
  checksums?: string;
  /** The cluster's current minor version, if the target is more than one hop away. */
  from?: string;
  onProgress: (line: string) => void;
}

interface FilledMirror extends ImageList {
  versions: string[];
  files: { url: string; path: string; sha256: string }[];
}

export async function fillMirror(request: MirrorRequest): Promise<FilledMirror> {
  const { mirror, source, checksums, from, onProgress } = request;
  const cache = new ArtifactCache({ directory: homePath('cache', 'downloads'), mirror: source, checksums });
  // No overall timeout: each transfer has its own deadline, which a slow connection does not use up.
  const artifacts = cache.artifacts(new AbortController().signal);
  const writer = new MirrorWriter(mirror);
  try {
    const spec = await withFullTarget(artifacts, request.spec);
    const versions = new Set([...(spec.via ?? []), ...(spec.to ? [spec.to] : [])]);
    const named = [...versions].map(seriesOf);
    for (const series of from && spec.to ? seriesBetween(`${from}.0`, spec.to) : []) {
      if (!named.includes(series)) versions.add(await artifacts.newestPatch(series));
    }
    const filled: FilledMirror = {
      versions: [...versions].sort(compareVersions),
      files: [],
      images: [],
      problems: [],
    };

    for (const download of await mirrorContents(artifacts, { ...request, spec, versions: filled.versions })) {
      onProgress(`fetching ${download.url}`);
      const artifact = await artifacts.fetch(download).catch((error: unknown) => {
        if (download.isOptional && isMissing(error)) return undefined;
        throw error;
      });
      if (!artifact) continue;
      filled.files.push({
        url: download.url,
        path: await writer.add(download, artifact),
        sha256: artifact.sha256,
      });
    }
    for (const series of filled.versions.map(seriesOf)) {
      await writer.markNewest(series, 'kubernetes');
      await writer.markNewest(series, 'cri-o');
    }
    const own = await listImages(artifacts, source, filled.versions);
    const addons = await mirrorAddons(
      spec.addons,
      writer,
      source === undefined ? undefined : artifacts,
      onProgress,
    );
    filled.files.push(...addons.files);
    filled.images = [...new Set([...own.images, ...addons.images])];
    filled.problems = [...own.problems, ...addons.problems];
    // Write images.txt only if the list is complete, so nobody mirrors just some of the images.
    if (filled.images.length > 0 && filled.problems.length === 0) {
      await place(join(mirror, 'images.txt'), (draft) => writeFile(draft, `${filled.images.join('\n')}\n`));
    }
    return filled;
  } finally {
    await cache.close();
  }
}
