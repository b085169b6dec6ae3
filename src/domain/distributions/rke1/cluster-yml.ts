/** `rke up` installs the versions in cluster.yml, so the user must update that file after an upgrade. */
import type { ClusterState } from '../../facts/cluster-state.ts';
import { hasVisits, type Plan } from '../../plan/plan.ts';
import { minorOf, versionOfImage } from '../../version.ts';
import { FIRST_WITH_CRI_DOCKERD } from './hop.ts';
import { IMAGE_KEYS, type RkeImages, type RkeRelease, type RkeSettings } from './release.ts';

/** Ignores `system_images` if they pin another Kubernetes version: they are left over from the last upgrade. */
export function pinsFor(kubernetes: string, settings: RkeSettings | undefined): RkeImages {
  const pins = settings?.systemImages ?? {};
  return pins.kubernetes === undefined || versionOfImage(pins.kubernetes) === kubernetes ? pins : {};
}

export function withClusterYml(plan: Plan, { rke }: ClusterState): Plan {
  if (!rke?.release) return plan;
  const inventoryLines = clusterYmlLines(rke.release, plan.to, rke.settings);
  return {
    ...plan,
    phases: plan.phases.map((phase) => (hasVisits(phase) ? { ...phase, inventoryLines } : phase)),
  };
}

export function clusterYmlHeading([first]: string[]): string | undefined {
  const isOurs = first?.startsWith('kubernetes_version:');
  return isOurs ? 'Put this in cluster.yml, or the next rke up puts the old version back' : undefined;
}

function clusterYmlLines(
  { version, images }: RkeRelease,
  kubernetes: string,
  settings: RkeSettings | undefined,
): string[] {
  const stale = IMAGE_KEYS.filter((key) => (settings?.systemImages[key] ?? images[key]) !== images[key]);
  const needsCriDockerd = minorOf(kubernetes) >= FIRST_WITH_CRI_DOCKERD && !settings?.enablesCriDockerd;
  return [
    `kubernetes_version: ${version}`,
    ...(needsCriDockerd ? ['enable_cri_dockerd: true'] : []),
    ...(stale.length > 0 ? ['system_images:', ...stale.map((key) => `  ${key}: ${images[key] ?? ''}`)] : []),
  ];
}
