import { isStacked } from '../etcd/hosts.ts';
import type { ClusterState, InspectedNode } from '../facts/cluster-state.ts';
import { explainPressure } from '../facts/pressure.ts';
import type { Finding } from '../findings/finding.ts';
import type { FindingId } from '../findings/index.ts';
import { listSome } from '../format.ts';
import { nodesToVisit } from '../operations/upgrade/nodes-to-visit.ts';
import { isCordonedByBelay, isOut, isOutByPressure } from '../rollout/max-unavailable.ts';

/** Reports unavoidable API downtime, and nodes that already count against maxUnavailable. */
export function checkAvailability(state: ClusterState): Finding[] {
  const toVisit = new Set(nodesToVisit(state));
  if (toVisit.size === 0) return [];
  const findings: Finding[] = [];

  const controlPlanes = state.nodes.filter(({ role }) => role === 'control-plane');
  const leastWithoutGap = isStacked(state) ? 3 : 2;
  if (controlPlanes.length < leastWithoutGap && controlPlanes.some((node) => toVisit.has(node))) {
    const cause =
      controlPlanes.length === 1 ? 'with one control-plane node' : 'as two etcd members need each other';
    findings.push({
      id: 'api-gap',
      severity: 'warning',
      message: `${cause}, the API is down while the control plane restarts; running pods go on`,
      remedy: `choose a quiet time; it takes ${leastWithoutGap} control-plane nodes to avoid the gap`,
    });
  }

  // An unavailable worker node is visited after the control plane, so it holds a slot while that phase runs.
  const waitsForSlot = (node: InspectedNode): boolean =>
    node.role === 'worker' && controlPlanes.some((other) => toVisit.has(other) && !isOut(other));
  const down = state.nodes
    // A node under pressure that is to be visited gets its own blocker from checkPressure.
    .filter((node) =>
      toVisit.has(node) ? isOut(node) && waitsForSlot(node) : isOut(node) || isOutByPressure(node),
    );
  if (down.length > 0) {
    findings.push({
      id: 'nodes-out',
      severity: down.length >= state.spec.maxUnavailable ? 'blocker' : 'warning',
      message: `${listSome(down.map(({ name }) => name))} not ready, under pressure or left cordoned, which counts against maxUnavailable of ${state.spec.maxUnavailable}`,
      remedy: [...waysBack(down), `or give --max-unavailable ${down.length + 1}`].join('; '),
    });
  }

  for (const node of [...toVisit].filter(({ unschedulable }) => unschedulable)) {
    const [id, message]: [FindingId, string] = isCordonedByBelay(node)
      ? ['node-unfinished', `${node.markedBy ?? 'belay'} left it half done, so it goes first in its phase`]
      : ['node-cordoned', 'it is cordoned already, and stays cordoned'];
    findings.push({ id, severity: 'info', node: node.name, message, remedy: 'none needed' });
  }
  return findings;
}

/** `doctor --fix` cannot end pressure. Only the first such node is named, since each has its own finding. */
function waysBack(down: InspectedNode[]): string[] {
  const pressed = down.find(isOutByPressure);
  return [
    ...(down.some(isOut) ? ['bring them back (belay doctor --fix)'] : []),
    ...(pressed?.pressures
      ? [`for ${pressed.name}, ${explainPressure(pressed.name, pressed.pressures).remedy}`]
      : []),
  ];
}
