import type { Topic } from './topic.ts';

export const RESTORE = {
  title: 'Restoring',
  entries: {
    'restore-host-missing': {
      severities: ['blocker'],
      overridable: false,
      when: 'No host has the files of a machine that was part of etcd or the control plane.',
    },
    'restore-host-new': {
      severities: ['blocker'],
      overridable: false,
      when: 'A node has joined the control plane since the snapshot.',
    },
    'restore-certificate-expired': {
      severities: ['blocker'],
      overridable: false,
      when: "An API server's certificate of that time has expired.",
    },
    'restore-point-mixed': {
      severities: ['warning'],
      when: 'The control plane was half upgraded at that time, and comes back so.',
    },
    'workers-undrained': {
      severities: ['warning'],
      when: 'With no API to drain by, kubelets go back under running pods.',
    },
    'kubelet-stays-ahead': {
      severities: ['warning'],
      when: 'A node kept no older kubelet, and would stay newer than the API server.',
    },
  },
} satisfies Topic;
