import type { Artifacts } from '../../domain/artifacts/downloads.ts';
import type { Cluster } from '../../domain/drivers/cluster.ts';
import { isOutage } from '../../domain/errors.ts';
import { MAX_UNAVAILABLE } from '../../domain/rollout/commands.ts';
import { shareOf } from '../../domain/rollout/max-unavailable.ts';
import type { Spec } from '../../domain/spec.ts';

/** Resolves `1.34` to its newest patch, once, so a release that appears during the upgrade changes nothing. */
export async function withFullTarget(artifacts: Artifacts, spec: Spec): Promise<Spec> {
  if (spec.to?.split('.').length !== 2) return spec;
  return { ...spec, to: await artifacts.newestPatch(spec.to) };
}

/** Turns a percentage of all Nodes into a count. A restore with no API server takes one node at a time. */
export async function withMaxUnavailable(
  cluster: Cluster,
  { maxUnavailablePercent: percent, ...spec }: Spec,
): Promise<Spec> {
  if (percent === undefined) return spec;
  const nodes = await cluster.nodes.list().catch((error: unknown) => {
    if (spec.to === undefined && isOutage(error)) return [];
    throw error;
  });
  return { ...spec, maxUnavailable: Math.min(MAX_UNAVAILABLE, shareOf(`${percent}%`, nodes.length)) };
}
