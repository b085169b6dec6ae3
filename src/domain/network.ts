import type { Pod } from './cluster.ts';
import type { Objection } from './evidence.ts';

/** Something that a pod may be able to reach. */
export type NetworkTarget =
  | { kind: 'pod'; address: string; node: string; owner: string }
  | { kind: 'service'; address: string; port: number }
  | { kind: 'dns' };

/** A pod on the pod network, by its owner, which outlasts its address. */
export function podTarget(pod: Pod): NetworkTarget | undefined {
  const { address, node, namespace, controller, ready, terminating } = pod;
  if (address === undefined || !controller || !ready || terminating) return undefined;
  return { kind: 'pod', address, node, owner: `${namespace}/${controller.name}` };
}

/** Any one pod will do, as others may be down for reasons of their own. */
export function networkObjection(expected: NetworkTarget[], reached: NetworkTarget[]): Objection | undefined {
  const lost = expected.find(({ kind }) => !reached.some((target) => target.kind === kind));
  return (
    lost && { message: `a pod on this node reached ${describe(lost)} before, and a canary does not now` }
  );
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
