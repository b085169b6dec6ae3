/** Which nodes maintenance has work for. */
import type { InspectedNode } from '../../facts/cluster-state.ts';
import type { Spec } from '../../spec.ts';
import type { Update } from './maintenance.ts';

/** A runtime that is older than its file would fail the proof, and a reboot ends that too. */
export function rebootReasonsOf({ host }: InspectedNode): string[] {
  const stale = host?.runtime.stale ? [`${host.runtime.name} has not restarted since it was replaced`] : [];
  return [...(host?.pending?.rebootReasons ?? []), ...stale];
}

function updatesOf({ host }: InspectedNode): Update[] {
  return host?.pending?.available?.updates ?? [];
}

export function needsMaintenance(node: InspectedNode, { maintenance, reboot }: Spec): boolean {
  const needsReboot = reboot !== 'never' && rebootReasonsOf(node).length > 0;
  switch (maintenance?.kind) {
    case 'renewal':
    case 'rotation':
      return (node.host?.pending?.certificates ?? 'none') !== 'none';
    case 'migration':
      return node.host?.facts.cgroupVersion !== 2;
    case 'patch':
      return needsReboot || updatesOf(node).length > 0;
    case 'run':
      return true;
    case 'reboot':
    case undefined:
      return reboot === 'always' || needsReboot;
  }
}
