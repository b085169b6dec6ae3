import { newestCrio } from '../../domain/artifacts/downloads.ts';
import type { Drivers } from '../../domain/drivers/index.ts';
import { unlessFailed } from '../../domain/errors.ts';
import type { ClusterState, InspectedNode } from '../../domain/facts/cluster-state.ts';
import { stagingGroupsOf } from '../../domain/operations/upgrade/hops.ts';
import { crioIsBehind } from '../../domain/runtime/change.ts';
import { seriesOf } from '../../domain/version.ts';

/** Adds to each node the facts that decide which release of its runtime it gets. */
export async function withRuntimeSupply(drivers: Drivers, state: ClusterState): Promise<ClusterState> {
  const crioReleases = await Promise.all(
    seriesToFollow(state).map((series) => newestCrio(drivers.artifacts, series)),
  );
  const wantStatic = new Set(
    drivers.listedHosts?.filter(({ wantsStaticContainerd }) => wantsStaticContainerd).map(({ name }) => name),
  );
  const nodes = state.nodes.map((node): InspectedNode => {
    const { host, address } = node;
    if (!host) return node;
    const system = unlessFailed(host.conditions)?.system;
    const glibc = /\bglibc (\d+\.\d+)\S*$/.exec(system ?? '')?.[1];
    return {
      ...node,
      host: { ...host, supply: { crioReleases, glibc, wantsStatic: wantStatic.has(address) } },
    };
  });
  return { ...state, nodes };
}

/** The upgrade's minor versions that some node's CRI-O is behind. Omits the last if a runtime version is set. */
function seriesToFollow(state: ClusterState): string[] {
  const running = state.nodes.flatMap(({ host }) => {
    if (host?.runtime.name !== 'cri-o') return [];
    return host.runtime.version ?? host.setup.processVersion ?? host.runtime.versionOnDisk ?? [];
  });
  if (running.length === 0) return [];
  return stagingGroupsOf(state).flatMap(({ version, next }) => {
    const isNamed = next === undefined && state.spec.runtime.version !== undefined;
    const follows = version !== undefined && !isNamed && running.some((crio) => crioIsBehind(crio, version));
    return follows ? [seriesOf(version)] : [];
  });
}
