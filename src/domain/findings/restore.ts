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
      when: "An API server's certificate in the pre-upgrade backup has expired.",
    },
    'restore-point-mixed': {
      severities: ['warning'],
      when: 'The control plane was half upgraded when the snapshot was taken, and is restored to that state.',
    },
    'workers-undrained': {
      severities: ['warning'],
      when: 'The API is down, so kubelets are rolled back without a drain.',
    },
    'kubelet-stays-ahead': {
      severities: ['warning'],
      when: 'A node has no backup of an older kubelet, and would stay newer than the API server.',
    },
  },
} satisfies Topic;
