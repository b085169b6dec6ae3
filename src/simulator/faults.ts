interface Trait {
  /** What an operator does about it, where belay cannot. */
  byHand?: string;
  /** For one that strikes as the new kubelet starts: the change to the node that ends it. */
  cure?: string;
  /** What the log shows while it lasts. */
  line?: string;
}

const CONTAINER = '0be0eb7e4c1d'.repeat(6).slice(0, 64);

const TABLE = {
  'oci-runtime-switched': {
    byHand: 'An operator ends the container that survived the removal of its pod.',
    cure: 'keep-oci-runtime',
    line: `Killing container failed: \`/usr/bin/crun --root /run/crun kill ${CONTAINER} KILL\` failed: error opening file \`/run/crun/${CONTAINER}/status\`: No such file or directory`,
  },
  'runtime-not-restarted': {},
  'oci-runtime-missing': {
    cure: 'restore-oci-paths',
    line: 'FailedCreatePodSandBox: fork/exec /usr/bin/runc: no such file or directory',
  },
  'kubepods-slice-missing': {
    cure: 'unmask-slices',
    line: 'FailedCreatePodContainer: Unit kubepods-besteffort.slice not found.',
  },
  'kubelet-before-runtime': {
    cure: 'order-services',
    line: 'failed to run Kubelet: dial unix /run/cri.sock: connect: no such file or directory',
  },

  /** Its runtime is stale, and the file that replaced it never answers. No rule knows why. */
  'runtime-hangs': {
    byHand: 'An operator replaces the runtime that hung with one that works.',
    line: 'failed to recover state: context deadline exceeded',
  },
  'kubelet-unhealthy': { byHand: 'An operator fixes the kubelet.', line: 'error: healthz check failed' },
  'etcd-unhealthy': { byHand: 'An operator fixes the setting that the new etcd refuses.' },
  'control-plane-unhealthy': { byHand: 'An operator replaces the image.' },
  'kubeadm-fails': { byHand: 'An operator frees the disk that kubeadm filled.' },
  /** After the plan, and before the node's turn. */
  'disk-fills': { byHand: 'An operator frees the disk.' },
  /** Its kubelet reports DiskPressure, and turns new pods away. */
  'disk-pressure': { byHand: 'An operator frees the disk.' },
  'drain-blocked': { byHand: 'An operator adds the replica that the disruption budget asks for.' },
  /** Under any runtime but the node's first. */
  'pod-network-lost': { byHand: 'An operator updates the CNI agent.' },
  /** Once, in the middle of a step. */
  'ssh-drops': {},
} satisfies Record<string, Trait>;

export type Fault = keyof typeof TABLE;

/** What can be wrong with a simulated node. */
export const FAULTS: Record<Fault, Trait> = TABLE;

export type FaultChoice = 'none' | 'one' | 'all';

const PLANTED: Record<FaultChoice, Fault[]> = {
  none: [],
  one: ['runtime-hangs'],
  all: [
    'oci-runtime-switched',
    'runtime-not-restarted',
    'oci-runtime-missing',
    'kubepods-slice-missing',
    'kubelet-before-runtime',
  ],
};

/** Deals the faults out to the nodes, beginning where the seed says. */
export function dealFaults<Node>(choice: FaultChoice, nodes: Node[], seed: number): [Node, Fault][] {
  return PLANTED[choice].flatMap((fault, turn): [Node, Fault][] => {
    const node = nodes[(seed + turn) % nodes.length];
    return node ? [[node, fault]] : [];
  });
}
