/** The addons' upgrades, and the hooks for the whole cluster, that go between an upgrade's phases. */
import { assessAddons, kubernetesStopsOf } from '../../addons/assess.ts';
import type { ClusterState } from '../../facts/cluster-state.ts';
import type { ClusterPoint } from '../../integrations/integrations.ts';
import type { ClusterChange, ClusterPhase } from '../../plan/plan.ts';
import type { Spec } from '../../spec.ts';
import { isOlder, sameMinor } from '../../version.ts';

const UNNUMBERED = -1;

/** Hands out each of the addons' upgrades once. The planner asks before the first hop, and after each. */
export function addonsDue(state: ClusterState): (kubernetes?: string) => ClusterPhase[] {
  const stops = kubernetesStopsOf(state);
  let left = assessAddons(state)
    .flatMap(({ moves }) => moves)
    .sort((a, b) => a.stop - b.stop);
  return (kubernetes = stops[0] ?? '') => {
    const due = left.filter(({ stop }) => {
      const version = stops[stop] ?? kubernetes;
      return sameMinor(version, kubernetes) || isOlder(version, kubernetes);
    });
    left = left.slice(due.length);
    return due.flatMap(({ upgrade }) =>
      upgrade ? unnumbered({ kind: 'upgrade-addon', addon: upgrade }) : [],
    );
  };
}

export function hooksAt(point: ClusterPoint, spec: Spec, from: string, to: string): ClusterPhase[] {
  const isUsed = [spec.clusterHooks, spec.clusterGates].some((each) => each?.[point]?.length);
  return isUsed ? [unnumbered({ kind: 'run-hooks', point, from, to })] : [];
}

export function unnumbered(change: ClusterChange): ClusterPhase {
  return { ...change, number: UNNUMBERED };
}

export function numbered<Other extends object>(phases: (Other | ClusterPhase)[]): (Other | ClusterPhase)[] {
  let number = 0;
  return phases.map((phase) =>
    'number' in phase && phase.number === UNNUMBERED ? { ...phase, number: number++ } : phase,
  );
}
