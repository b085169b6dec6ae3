import type { Topic } from './topic.ts';

export const AVAILABILITY = {
  title: 'Availability',
  entries: {
    'api-gap': {
      severities: ['warning'],
      when: 'The API will be down for a while: in a restore, or with too few control-plane nodes or etcd members.',
    },
    'nodes-out': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'Nodes are not ready, under pressure or left cordoned. A blocker if they use up `--max-unavailable`.',
    },
    'node-unhealthy': {
      severities: ['blocker'],
      overridable: true,
      when: 'A node to be visited is not Ready, or its kubelet, runtime or control plane does not work.',
    },
    'node-pressure': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'A node is under disk, memory or PID pressure. A blocker of `doctor`, and of a plan that visits the node, whose gate waits for the pressure to end.',
    },
    'node-unfinished': {
      severities: ['info'],
      when: 'An earlier upgrade left the node half done, so it goes first in its phase.',
    },
    'node-cordoned': {
      severities: ['info'],
      when: 'Someone else has cordoned the node, and it stays cordoned.',
    },
    'addon-not-ready': {
      severities: ['blocker'],
      overridable: true,
      when: 'A pod of CoreDNS or kube-proxy keeps failing on a node that is in service. belay waits for both after kubeadm, and halts if they are not ready.',
    },
    'feature-lost': {
      severities: ['blocker'],
      overridable: true,
      when: 'In the proof: a static pod, condition, label, resource, CSI driver or runtime handler that the node had is gone, or its logs cannot be read.',
    },
    'ipvs-deprecated': {
      severities: ['warning'],
      when: 'kube-proxy runs in IPVS mode, and the target is 1.35 or later.',
    },
    'canary-class-missing': {
      severities: ['warning'],
      when: 'A LimitRange or a webhook gives a probe pod another QoS class, so the proof cannot try that one.',
    },
    'node-full': {
      severities: [],
      when: 'The node has no room for a probe pod.',
    },
  },
} satisfies Topic;
