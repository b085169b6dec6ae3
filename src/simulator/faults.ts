interface Trait {
  /** How an operator fixes the fault, if belay cannot. */
  byHand?: string;
  /** For a fault that appears when the new kubelet starts: the change to the node that fixes it. */
  cure?: string;
  /** The log line that the fault produces. */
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

  /** The runtime is stale, and the newer binary on disk never answers. No diagnosis rule matches. */
  'runtime-hangs': {
    byHand: 'An operator replaces the runtime that hung with one that works.',
    line: 'failed to recover state: context deadline exceeded',
  },
  'kubelet-unhealthy': { byHand: 'An operator fixes the kubelet.', line: 'error: healthz check failed' },
  'etcd-unhealthy': { byHand: 'An operator fixes the setting that the new etcd refuses.' },
  'control-plane-unhealthy': { byHand: 'An operator replaces the image.' },
  'kubeadm-fails': { byHand: 'An operator frees the disk that kubeadm filled.' },
  /** No kubelet starts the pod of kubeadm's health-check Job in time. */
  'health-job-stuck': { byHand: 'An operator makes a node schedulable.' },
  /** The disk fills after the plan, and before the node's visit. */
  'disk-fills': { byHand: 'An operator frees the disk.' },
  /** The kubelet reports DiskPressure, and rejects new pods. */
  'disk-pressure': { byHand: 'An operator frees the disk.' },
  'drain-blocked': { byHand: 'An operator adds the replica that the disruption budget asks for.' },
  /** Pods lose their network under any runtime version but the node's original one. */
  'pod-network-lost': { byHand: 'An operator updates the CNI agent.' },
  /** The device plugin registers only with the kubelet that the node began with. */
  'device-lost': { byHand: 'An operator updates the device plugin.' },
  /** The API refuses the node's new certificates. */
  'certificate-refused': { byHand: "An operator corrects the node's clock." },
  /** Its CNI agent gives pods no network under cgroup v2. */
  'needs-cgroup-v1': { byHand: 'An operator updates the CNI agent to a version that supports cgroup v2.' },
  /** SSH drops once, in the middle of a step. */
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

/** Assigns the faults to consecutive nodes. The seed picks the first node. */
export function dealFaults<Node>(choice: FaultChoice, nodes: Node[], seed: number): [Node, Fault][] {
  return PLANTED[choice].flatMap((fault, turn): [Node, Fault][] => {
    const node = nodes[(seed + turn) % nodes.length];
    return node ? [[node, fault]] : [];
  });
}
