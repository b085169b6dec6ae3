import type { Topic } from './topic.ts';

export const REHEARSAL = {
  title: 'What the new version rejects',
  note: "The target's own programs are [asked](plans.md#the-rehearsal).",
  entries: {
    'flag-removed': {
      severities: ['blocker'],
      overridable: true,
      when: 'The kubelet or a part of the control plane rejects a flag.',
    },
    'feature-gate-removed': {
      severities: ['blocker'],
      overridable: true,
      when: 'The kubelet, a part of the control plane or kubeadm rejects a feature gate: it is gone, or locked to the other value.',
    },
    'admission-plugin-rejected': {
      severities: ['blocker'],
      overridable: true,
      when: 'The API server does not know an admission plugin that is enabled or disabled.',
    },
    'setting-rejected': {
      severities: ['blocker'],
      overridable: true,
      when: 'A program rejects its settings for another reason.',
    },
    'config-field-ignored': {
      severities: ['warning'],
      when: 'The kubelet does not know a field of its configuration.',
    },
    'staging-fails': {
      severities: ['blocker'],
      overridable: true,
      when: "No repository has the packages, a new program does not run, or the new runtime fails on the node's configuration.",
    },
    'glibc-too-old': {
      severities: ['blocker'],
      overridable: true,
      when: "A new program needs a newer C library than the node's.",
    },
    'image-unpullable': {
      severities: ['blocker'],
      overridable: true,
      when: 'The runtime lacks an image that the upgrade needs, and cannot pull it.',
    },
    'coredns-tag-unknown': {
      severities: ['blocker'],
      overridable: true,
      when: "kubeadm would migrate CoreDNS, whose image's tag is no plain version.",
    },
    'health-job-unschedulable': {
      severities: ['blocker'],
      overridable: true,
      when: "Every node has a NoExecute taint, so kubeadm's health check cannot run.",
    },
  },
} satisfies Topic;
