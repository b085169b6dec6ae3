/** What `belay fetch` does for the addons. */
import { writeFile } from 'node:fs/promises';
import semver from 'semver';

import { imagesIn } from '../../domain/addons/objects.ts';
import { addonsToUpgrade, manifestsAt, type AddonsSettings } from '../../domain/addons/settings.ts';
import type { Artifacts } from '../../domain/artifacts/downloads.ts';
import { expected, type BelayError } from '../../domain/errors.ts';
import type { MirrorWriter } from '../artifacts/mirror-writer.ts';
import { placeChart } from './chart.ts';
import { AddonFiles, downloadOf, nameOfFile, type AddonFile } from './files.ts';
import { withHelm } from './helm.ts';
import { objectsIn } from './manifests.ts';
import { addonToolsOf } from './tools.ts';

interface MirroredAddons {
  files: { url: string; path: string; sha256: string }[];
  /** For a chart, those of its default values. */
  images: string[];
  /** Why a chart's images are not known. */
  problems: BelayError[];
}

/** `source` is another mirror, in place of the addons' own repositories. */
export async function mirrorAddons(
  addons: AddonsSettings | undefined,
  writer: MirrorWriter,
  source: Artifacts | undefined,
  onProgress: (line: string) => void,
): Promise<MirroredAddons> {
  const { signal } = new AbortController();
  const mirrored: MirroredAddons = { files: [], images: [], problems: [] };
  const files = new AddonFiles();
  for (const file of filesIn(addons)) {
    onProgress(`fetching ${nameOfFile(file)}`);
    const { bytes, sha256 } = await files.fetch(file, source, signal);
    const download = downloadOf(file);
    if (download) {
      const path = await writer.write(download, sha256, (draft) => writeFile(draft, bytes));
      mirrored.files.push({ url: download.url, path, sha256 });
    }
    try {
      const facts =
        'chart' in file ? await addonToolsOf({ files, mirror: source }, signal).readChart(file) : undefined;
      const manifests = facts ? await render(bytes, facts.kubeVersion, signal) : bytes;
      mirrored.images.push(...imagesIn(objectsIn(manifests, nameOfFile(file))));
    } catch (error) {
      const problem = expected(error);
      problem.message = `the images of ${nameOfFile(file)} are not known: ${problem.message}`;
      mirrored.problems.push(problem);
    }
  }
  return mirrored;
}

function filesIn(addons: AddonsSettings | undefined): AddonFile[] {
  return addonsToUpgrade({ addons }).flatMap(([, { versions = [], chart, repository, manifests }]) =>
    versions.flatMap((version): AddonFile[] => {
      if (chart !== undefined) return [{ chart, repository, version }];
      return manifests === undefined ? [] : [{ location: manifestsAt(manifests, version) }];
    }),
  );
}

function render(chart: Buffer, kubeVersion: string | undefined, signal: AbortSignal): Promise<Buffer> {
  const range = semver.validRange(kubeVersion?.replaceAll(',', ' ') ?? 'none');
  const lowest = range === null ? null : semver.minVersion(range);
  const words = lowest ? [`--kube-version=${lowest.version}`] : [];
  return withHelm(undefined, signal, async (helm) =>
    helm.read('helm template', [...words, await placeChart(helm, chart)]),
  );
}
