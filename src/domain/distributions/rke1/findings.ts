import type { Topic } from '../../findings/topic.ts';

export const RKE = {
  title: 'RKE1',
  entries: {
    'rancher-provisioned': {
      severities: ['blocker'],
      overridable: true,
      when: "Rancher's node agents run, and would put the old containers back.",
    },
    'target-unfit': {
      severities: ['blocker'],
      overridable: false,
      rulesOutTarget: true,
      when: 'RKE1 built the cluster and `--to` is not an RKE1 version, or the other way round.',
    },
    'rke-images-missing': {
      severities: ['blocker'],
      overridable: false,
      rulesOutTarget: true,
      when: 'The Kubernetes image for the target version is not known.',
    },
    'rke-hop-unsafe': {
      severities: ['blocker'],
      overridable: false,
      when: 'The upgrade skips a minor, starts before 1.22 or goes past 1.32, or the target lacks PodSecurityPolicy or a built-in cloud provider that is in use.',
    },
    'rke-tools-too-old': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: "A node has cgroup v2, and the target's rke-tools is older than v0.1.92. A warning if its version is not known.",
    },
    'docker-unsupported': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: "RKE1 does not list the node's Docker for the target. A warning with `ignore_docker_version`, or from 1.31.",
    },
    'rke-images-unknown': {
      severities: ['warning'],
      when: 'No image is known for some containers, so each node keeps its own.',
    },
    'rke-parts-stay': {
      severities: ['info'],
      when: 'The CNI, DNS, ingress and other add-ons keep their versions.',
    },
  },
} satisfies Topic;
