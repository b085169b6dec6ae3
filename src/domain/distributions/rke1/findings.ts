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
      when: "`--to` is no version of RKE1's and the cluster is RKE1's, or the other way round.",
    },
    'rke-images-missing': {
      severities: ['blocker'],
      overridable: false,
      rulesOutTarget: true,
      when: "Nothing names the target's image of Kubernetes.",
    },
    'rke-hop-unsafe': {
      severities: ['blocker'],
      overridable: false,
      when: 'The move is of more than one minor, from before 1.22 or past 1.32, or the target lacks PodSecurityPolicy or a built-in cloud provider that is in use.',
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
