import type { Topic } from './topic.ts';

export const HOSTS = {
  title: 'Hosts',
  entries: {
    'disk-too-full': {
      severities: ['blocker'],
      overridable: true,
      when: "A file system lacks room for the programs, images, backups, etcd snapshots and kubeadm's copy of etcd that go there.",
    },
    'inodes-exhausted': {
      severities: ['blocker'],
      overridable: true,
      when: 'A file system has fewer than 2,000 inodes free.',
    },
    'disk-pressure-ahead': {
      severities: ['warning'],
      when: "The upgrade's files would take a file system past the kubelet's eviction threshold.",
    },
    'read-only-destination': {
      severities: ['blocker'],
      overridable: true,
      when: 'A folder that the upgrade writes to cannot be written.',
    },
    'noexec-destination': {
      severities: ['blocker'],
      overridable: true,
      when: 'Programs would be installed on a file system that is mounted noexec.',
    },
    'kernel-too-old': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'The kernel is older than 4.19. A blocker for 1.32 and 1.33, whose kubeadm refuses it.',
    },
    'cgroup-v1-refused': {
      severities: ['blocker'],
      overridable: true,
      when: 'The node has cgroup v1, which the kubelet and kubeadm refuse from 1.35 unless told otherwise.',
    },
    'clock-skew': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: "A node's clock is 30 s off the median node's. From 5 minutes, a blocker.",
    },
    'fapolicyd-trust-changes': {
      severities: ['info'],
      when: 'fapolicyd runs, and the upgrade changes its trust files.',
    },
    'fapolicyd-reads-no-files': {
      severities: ['blocker'],
      overridable: true,
      when: 'fapolicyd trusts only packages, and a runtime is to come from a release file. Override it where a rule allows that folder.',
    },
    'package-manager-locked': {
      severities: ['warning'],
      when: 'Another program holds the lock of apt or dnf. A visit waits for it, up to its deadline.',
    },
  },
} satisfies Topic;
