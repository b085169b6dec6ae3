import { newestCrio } from '../domain/downloads.ts';
import { legsOf } from '../domain/hops.ts';
import { crioIsBehind } from '../domain/runtime-change.ts';
import type { Survey, SurveyedNode } from '../domain/survey.ts';
import { seriesOf } from '../domain/version.ts';
import type { World } from '../domain/world.ts';

/** Adds to each node what decides which release of its runtime it gets. */
export async function withRuntimeSupply(world: World, survey: Survey): Promise<Survey> {
  const crioReleases = await Promise.all(
    seriesToFollow(survey).map((series) => newestCrio(world.artifacts, series)),
  );
  const wantStatic = new Set(
    world.listedHosts?.filter(({ wantsStaticContainerd }) => wantsStaticContainerd).map(({ name }) => name),
  );
  const nodes = survey.nodes.map((node): SurveyedNode => {
    const { host, address } = node;
    if (!host) return node;
    const system = host.conditions instanceof Error ? undefined : host.conditions?.system;
    const glibc = /\bglibc (\d+\.\d+)\S*$/.exec(system ?? '')?.[1];
    return {
      ...node,
      host: { ...host, supply: { crioReleases, glibc, wantsStatic: wantStatic.has(address) } },
    };
  });
  return { ...survey, nodes };
}

/** The minors on the way that some node's CRI-O is behind. A named version settles the last. */
function seriesToFollow(survey: Survey): string[] {
  const running = survey.nodes.flatMap(({ host }) => {
    if (host?.runtime.name !== 'cri-o') return [];
    return host.runtime.version ?? host.setup.processVersion ?? host.runtime.versionOnDisk ?? [];
  });
  if (running.length === 0) return [];
  return legsOf(survey).flatMap(({ version, next }) => {
    const isNamed = next === undefined && survey.spec.runtime.version !== undefined;
    const follows = version !== undefined && !isNamed && running.some((crio) => crioIsBehind(crio, version));
    return follows ? [seriesOf(version)] : [];
  });
}
