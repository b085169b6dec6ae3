import type { ClusterNode } from '../facts/cluster.ts';
import { describePressure, pressureProblem } from '../facts/pressure.ts';
import { listSome } from '../format.ts';
import type { Problem } from '../proof/problem.ts';

/** How many of the nodes with this label may be out. */
export interface GroupLimit {
  label: string;
  value: string;
  most: number;
}

/** Converts `2` or `10%` to a number of nodes. A percentage is rounded down, but to at least 1. */
export function shareOf(share: string, total: number): number {
  const amount = parseInt(share, 10);
  return share.endsWith('%') ? Math.max(1, Math.floor((amount * total) / 100)) : amount;
}

export function isCordonedByBelay(node: ClusterNode): boolean {
  return node.unschedulable && node.markedBy !== undefined;
}

/** A ready node that its operator has cordoned still serves its pods, so it is not out. */
export function isOut(node: ClusterNode): boolean {
  return !node.ready || isCordonedByBelay(node);
}

/** A node under pressure accepts no evicted pods. A cordoned node does not count, as it would accept none anyway. */
export function isOutByPressure({ pressures, unschedulable }: ClusterNode): boolean {
  return pressures !== undefined && !unschedulable;
}

/** Why this node may not be taken out now. `reserved` are the nodes that have passed the gate, in order. */
export function slotProblem(
  name: string,
  nodes: ClusterNode[],
  reserved: string[],
  maxUnavailable: number,
  limits: GroupLimit[] = [],
): Problem | undefined {
  const self = nodes.find((node) => node.name === name);
  if (self && isOut(self)) return undefined;

  const ahead = new Set(reserved.includes(name) ? reserved.slice(0, reserved.indexOf(name)) : reserved);
  const out = nodes.filter(
    (node) => node !== self && (isOut(node) || isOutByPressure(node) || ahead.has(node.name)),
  );
  // A node under pressure rejects probe pods, so it could not pass its proof.
  const pressure = self && pressureProblem(self);
  if (pressure) {
    const needed = out.length + 2;
    if (self.role !== 'worker' || !isOutByPressure(self) || needed <= maxUnavailable) return pressure;
    const remedy = `${pressure.remedy}; a skipped node still counts as unavailable, so to go on without it, first run: belay set max-unavailable ${needed}`;
    return { ...pressure, remedy };
  }
  const controlPlanes = self?.role === 'control-plane' ? out.filter(({ role }) => role === self.role) : [];
  if (controlPlanes.length > 0) {
    return {
      message: `another control-plane node is out: ${listSome(controlPlanes.map(describeOut))}`,
      remedy: 'bring it back first; belay takes out one control-plane node at a time',
    };
  }
  for (const { label, value, most } of limits) {
    const alike = out.filter(({ labels }) => labels?.[label] === value);
    if (alike.length < most) continue;
    return {
      message: `the limit of ${most} unavailable for ${label}=${value} is used up by ${listSome(alike.map(describeOut))}`,
      remedy: 'bring those nodes back',
    };
  }
  if (out.length < maxUnavailable) return undefined;
  return {
    message: `maxUnavailable of ${maxUnavailable} is used up by ${listSome(out.map(describeOut))}`,
    remedy: `bring those nodes back, or raise it: belay set max-unavailable ${out.length + 1}`,
  };
}

function describeOut(node: ClusterNode): string {
  if (isCordonedByBelay(node)) return `${node.name} (cordoned by belay)`;
  if (node.ready && node.pressures) return `${node.name} (${describePressure(node.pressures)})`;
  return `${node.name} (${node.ready ? 'about to be cordoned' : 'not ready'})`;
}
