import type { Pod } from '../facts/cluster.ts';
import type { Problem } from './problem.ts';

/** Something that a pod may be able to reach. */
export type NetworkTarget =
  | { kind: 'pod'; address: string; node: string; owner: string }
  | { kind: 'service'; address: string; port: number }
  | { kind: 'dns' };

export type NetworkKind = NetworkTarget['kind'];

export const NETWORK_KINDS: NetworkKind[] = ['pod', 'service', 'dns'];

/** A pod on the pod network, identified by its owner because its address may change. */
export function podTarget(pod: Pod): NetworkTarget | undefined {
  const { address, node, namespace, controller, ready, terminating } = pod;
  if (address === undefined || !controller || !ready || terminating) return undefined;
  return { kind: 'pod', address, node, owner: `${namespace}/${controller.name}` };
}

export function hasKind(targets: NetworkTarget[], kind: NetworkKind): boolean {
  return targets.some((target) => target.kind === kind);
}

/** The targets of each kind that was not reached at all. One pod is enough, as others may be down anyway. */
export function missedOf(targets: NetworkTarget[], reached: NetworkTarget[]): NetworkTarget[] {
  return targets.filter(({ kind }) => !hasKind(reached, kind));
}

export function lostProblem(target: NetworkTarget): Problem {
  return { message: `a pod on this node reached ${describe(target)} before, and a probe pod does not now` };
}

export function peerProblem(peer: string, target: NetworkTarget): Problem {
  return { message: `a probe pod on ${peer} reaches ${describe(target)}, and one on this node does not` };
}

function describe(target: NetworkTarget): string {
  switch (target.kind) {
    case 'pod':
      return `${target.owner} on ${target.node}`;
    case 'service':
      return `the Service kubernetes at ${target.address}`;
    case 'dns':
      return 'cluster DNS';
  }
}
