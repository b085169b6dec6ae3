import type { Topic } from './topic.ts';

export const HAND_EDITS = {
  title: 'What the upgrade would overwrite',
  note: '[Hand edits](plans.md#hand-edits) says what is compared.',
  entries: {
    'hand-edit-lost': {
      severities: ['blocker'],
      overridable: true,
      when: "A manifest or the kubelet's configuration has a value that kubeadm would replace, or an addition that is not safe to keep; or a package would replace an edited unit.",
    },
    'etcd-data-moved': {
      severities: ['blocker'],
      overridable: false,
      when: "A stacked etcd uses a different data folder from the one in kubeadm's configuration and patches.",
    },
    'probes-overwritten': {
      severities: ['blocker'],
      overridable: true,
      when: "An API server refuses anonymous requests, and kubeadm would put its own probes in the place of the manifest's.",
    },
    'hand-edit-dropped': {
      severities: ['warning'],
      when: "A manifest or the kubelet's configuration has an addition that the new version does not know.",
    },
    'hand-edit-kept': {
      severities: ['info'],
      when: "A manifest or the kubelet's configuration has an addition that belay carries over.",
    },
    'setting-arrives': {
      severities: ['info'],
      when: "kubeadm's ConfigMaps set something that the node does not have yet.",
    },
  },
} satisfies Topic;
