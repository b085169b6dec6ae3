import type { ClusterState } from '../facts/cluster-state.ts';
import { pressureFindings } from '../facts/pressure.ts';
import type { Finding } from '../findings/finding.ts';
import { nodesToVisit } from '../operations/upgrade/nodes-to-visit.ts';
import { bearsOurCordon } from '../rollout/max-unavailable.ts';

/** It blocks where the node's own gate would wait for it. */
export function checkPressure(state: ClusterState): Finding[] {
  const toVisit = new Set(nodesToVisit(state));
  return state.nodes.flatMap((node) =>
    pressureFindings(node, toVisit.has(node) && !bearsOurCordon(node) ? 'blocker' : 'warning'),
  );
}
