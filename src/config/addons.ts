/** belay.yaml's `addons`. The spec has them in the same form. */
import type { z } from 'zod';

import type { AddonSettings, AddonsSettings } from '../domain/addons/settings.ts';
import { quote } from './problems.ts';
import { byLabel, entryOf, fewOf, listOf } from './shapes.ts';
import * as values from './values.ts';

/** The plan fetches and tries each. */
const MAX_VERSIONS = 20;

export function addonsIn(base: string): z.ZodType<AddonsSettings> {
  const keys = {
    versions: fewOf(MAX_VERSIONS, values.addonVersion),
    chart: values.chart,
    repository: values.chartRepository,
    manifests: values.manifests(base),
    release: values.helmRelease,
    images: listOf(values.imagePath),
    ranges: byLabel(values.kubernetesRange),
    oneMinorAtATime: values.yesOrNo,
    irreversible: values.yesOrNo,
  };
  return byLabel(entryOf(keys, (given): AddonSettings | string => problemOf(given) ?? given));
}

function problemOf({
  versions,
  chart,
  repository,
  manifests,
  ranges = {},
}: AddonSettings): string | undefined {
  const odd = Object.keys(ranges).find(
    (release) => !/^(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){1,2}$/.test(release),
  );
  if (odd !== undefined) return `has a range for ${quote(odd)}, which is no release such as 1.16 or 1.16.3`;
  if (chart && manifests) return 'has both a chart and manifests';
  if ((chart ?? manifests) && !versions?.length) return 'needs the versions that belay may install';
  if (chart?.startsWith('oci://') === false && !repository) return "needs its chart's repository";
  return repository && chart?.startsWith('oci://') !== false
    ? "has a repository, which needs a chart's name"
    : undefined;
}
