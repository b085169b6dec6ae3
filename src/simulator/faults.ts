/** What can be wrong with a simulated node, and what an operator would do about it. */
export const FAULTS = {
  /** Its runtime is stale, and the file that replaced it never answers. */
  'runtime-hangs': 'An operator replaces the runtime that hung with one that works.',
  'kubelet-unhealthy': 'An operator removes the flag that the new kubelet rejects.',
  'kubeadm-fails': 'An operator frees the disk that kubeadm filled.',
  'drain-blocked': 'An operator adds the replica that the disruption budget asks for.',
  /** Once, in the middle of a step. */
  'ssh-drops': undefined,
} as const;

export type Fault = keyof typeof FAULTS;

export type FaultChoice = 'none' | 'one' | 'all';

const PLANTED: Record<FaultChoice, Fault[]> = {
  none: [],
  one: ['runtime-hangs'],
  all: ['runtime-hangs', 'kubelet-unhealthy', 'drain-blocked', 'ssh-drops'],
};

/** Deals the faults out to the nodes, beginning where the seed says. */
export function dealFaults<Node>(choice: FaultChoice, nodes: Node[], seed: number): [Node, Fault][] {
  return PLANTED[choice].flatMap((fault, turn): [Node, Fault][] => {
    const node = nodes[(seed + turn) % nodes.length];
    return node ? [[node, fault]] : [];
  });
}
