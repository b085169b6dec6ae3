import type { Topic } from './topic.ts';

export const RUNTIME = {
  title: 'Runtimes',
  entries: {
    'runtime-unsupported': {
      severities: ['blocker'],
      overridable: true,
      rulesOutTarget: true,
      when: "belay knows no such version of the node's runtime.",
    },
    'runtime-jump': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'containerd would move down a minor, or skip minors in a way that it does not support. A warning for a saved plan.',
    },
    'runtime-skew': {
      severities: ['warning'],
      when: 'CRI-O and Kubernetes would be of different minor versions.',
    },
    'oci-runtime-kept': {
      severities: ['warning'],
      when: 'An OCI runtime was asked for, and the node has Docker or a wrapper, which belay leaves as it is.',
    },
    'runtime-follows': {
      severities: ['info'],
      when: 'belay upgrades CRI-O, without being asked, to its newest release for that Kubernetes minor.',
    },
    'runtime-config-broken': {
      severities: ['blocker'],
      overridable: true,
      when: 'After a restart the runtime would not read its configuration, or would lack its CRI plugin, a handler that pods use, or a path that an edit names.',
    },
    'short-name-ambiguous': {
      severities: ['blocker'],
      overridable: true,
      when: 'CRI-O would reach 1.34, which refuses an image name with no registry if the node searches several.',
    },
    'containerd-drop-in-newer': {
      severities: ['blocker'],
      overridable: true,
      when: "containerd would reach 2.3.0 to 2.3.4, which exit on the drop-in that NVIDIA's toolkit writes if the main configuration file is of an older version.",
    },
    'runtime-hides-image': {
      severities: ['warning'],
      when: "The runtime's program or configuration is read-only, so belay puts one elsewhere, which later images do not replace.",
    },
    'cgroup-driver-mismatch': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: "The kubelet's cgroup driver differs from its runtime's, and the kubelet does not take the driver from the runtime. A blocker under cgroup v2, and for a move to it.",
    },
    'runtime-too-old': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'containerd 1.x would serve Kubernetes 1.36 or later. From 1.38, a blocker.',
    },
  },
} satisfies Topic;
