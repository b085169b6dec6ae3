import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';

import type { ReleaseRef } from '../../domain/addons/upgrade.ts';
import type { Artifacts } from '../../domain/artifacts/downloads.ts';
import type { AddonTools } from '../../domain/drivers/addons.ts';
import { BelayError } from '../../domain/errors.ts';
import { isConfig, type Config } from '../../domain/facts/flags-and-config.ts';
import { parseJson } from '../../domain/json.ts';
import { parseYaml, TEXT_SCHEMA } from '../../files/yaml.ts';
import { CHART_FACTS, OWN_REVISION } from '../kubernetes/helm-releases.ts';
import type { ScriptAccess } from '../kubernetes/kubeconfig/sole-context.ts';
import { crdsIn, placeChart } from './chart.ts';
import { nameOfFile, type AddonFile, type AddonFiles } from './files.ts';
import { withHelm, type HelmRun } from './helm.ts';
import { objectsIn } from './manifests.ts';

/** The new chart's defaults under the release's own values. `--reuse-values` would keep the old chart's defaults. */
const KEEP_VALUES = '--reset-then-reuse-values';

const DRY_RUN = z.object({ manifest: z.string().default('') });

interface AddonToolOptions {
  files: AddonFiles;
  mirror?: Artifacts;
  accessForScript?: (signal: AbortSignal) => Promise<ScriptAccess>;
}

export function addonToolsOf(
  { files, mirror, accessForScript }: AddonToolOptions,
  signal: AbortSignal,
): AddonTools {
  const place = async (helm: HelmRun, chart: AddonFile): Promise<string> =>
    placeChart(helm, (await files.fetch(chart, mirror, signal)).bytes);

  const onRelease = async <Result>(
    release: ReleaseRef,
    work: (helm: HelmRun, values: Config) => Promise<Result>,
  ): Promise<Result> =>
    withHelm(await accessForScript?.(signal), signal, async (helm) => {
      const values = parseJson(
        String(await helm.read('helm get values', ['--output=json', ...naming(release)])),
      );
      helm.hide(values);
      return work(helm, isConfig(values) ? values : {});
    });

  return {
    async readManifests(file) {
      const { bytes, sha256 } = await files.fetch(file, mirror, signal);
      const objects = objectsIn(bytes, file.location);
      if (objects.length > 0) return { sha256, objects };
      throw new BelayError('blocked', `${file.location} holds no object`, {
        id: 'addon-unavailable',
        remedy: 'fetch it again',
      });
    },

    async readChart(chart) {
      const { bytes, sha256 } = await files.fetch(chart, mirror, signal);
      const shown = await withHelm(undefined, signal, async (helm) =>
        helm.read('helm show chart', [await placeChart(helm, bytes)]),
      );
      const facts = CHART_FACTS.parse(parseYaml(String(shown), { schema: TEXT_SCHEMA }));
      if (facts.version === chart.version) return { ...facts, sha256 };
      throw new BelayError('blocked', `${nameOfFile(chart)} says that its version is ${facts.version}`, {
        id: 'addon-unavailable',
        remedy: 'list that version',
      });
    },

    crdsOf: (release, chart) =>
      onRelease(release, async (helm, values) => crdsIn(helm, await place(helm, chart), values)),

    preview: (release, chart) =>
      onRelease(release, async (helm) => {
        const stored = await helm.read('helm get manifest', naming(release));
        const words = [
          KEEP_VALUES,
          '--dry-run=server',
          '--output=json',
          ...naming(release),
          await place(helm, chart),
        ];
        const { manifest } = DRY_RUN.parse(parseJson(String(await helm.read('helm upgrade', words))));
        return {
          before: objectsIn(stored, `the release ${release.name}`),
          after: objectsIn(Buffer.from(manifest), nameOfFile(chart)),
        };
      }),

    render: (release, chart, { version, apiVersions }) =>
      onRelease(release, async (helm, values) => {
        const file = join(helm.folder, 'values.json');
        await writeFile(file, JSON.stringify(values));
        const words = [
          '--is-upgrade',
          '--no-hooks',
          `--values=${file}`,
          `--kube-version=${version}`,
          `--api-versions=${apiVersions.join()}`,
          ...naming(release),
          await place(helm, chart),
        ];
        return objectsIn(await helm.read('helm template', words), nameOfFile(chart));
      }),

    upgrade: (release, chart, revision, timeoutMs) =>
      onRelease(release, async (helm) =>
        helm.change(
          'helm upgrade',
          [KEEP_VALUES, `--labels=${OWN_REVISION}=${revision}`, ...naming(release), await place(helm, chart)],
          timeoutMs,
        ),
      ),

    rollBack: (release, revision, timeoutMs) =>
      onRelease(release, (helm) =>
        helm.change('helm rollback', [...naming(release), String(revision)], timeoutMs),
      ),
  };
}

function naming({ namespace, name }: ReleaseRef): string[] {
  return [`--namespace=${namespace}`, '--', name];
}
