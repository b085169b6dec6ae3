import type { Topic } from './topic.ts';

export const MIGRATION = {
  title: 'The move to cgroup v2',
  note: '[Move the nodes to cgroup v2](../guides/cgroup-v2.md) describes this command.',
  entries: {
    'boot-loader-unsupported': {
      severities: ['blocker'],
      overridable: false,
      when: 'A node has a read-only system, was not booted by GRUB, or has neither grubby nor a grub.cfg that update-grub wrote.',
    },
    'kernel-arguments-change': {
      severities: ['warning'],
      when: "The boot loader's settings would add other arguments to the running kernel's, or drop some.",
    },
    'cgroup-v2-unsupported': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: "A node has the cgroupfs driver, or is below kernel 5.8, kubelet 1.25, containerd 1.4, CRI-O 1.20, Docker 20.10 or runc 1.0. A warning for Red Hat's kernel 4.18.",
    },
    'pod-mounts-cgroups': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'A pod has a hostPath volume in `/sys/fs/cgroup`. A blocker if that is the folder of a controller of cgroup v1.',
    },
    'cgroup-v2-workloads': {
      severities: ['info'],
      when: 'A node is to move. Programs in containers may behave differently there.',
    },
    'cgroup-version-wrong': {
      severities: [],
      when: 'A node has booted with the other cgroup version than belay asked for.',
    },
  },
} satisfies Topic;
