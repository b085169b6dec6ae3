import type { ClusterState } from '../facts/cluster-state.ts';
import { pressureFindings } from '../facts/pressure.ts';
import type { Finding } from '../findings/finding.ts';
import { nodesToVisit } from '../operations/upgrade/nodes-to-visit.ts';
import { isCordonedByBelay } from '../rollout/max-unavailable.ts';

/** Pressure is a blocker if the node's `gate` step would wait for it to end, and otherwise a warning. */
export function checkPressure(state: ClusterState): Finding[] {
  const toVisit = new Set(nodesToVisit(state));
  return state.nodes.flatMap((node) =>
    pressureFindings(node, toVisit.has(node) && !isCordonedByBelay(node) ? 'blocker' : 'warning'),
  );
}
