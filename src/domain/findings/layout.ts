import type { Topic } from './topic.ts';

export const LAYOUT = {
  title: 'Layout',
  entries: {
    'layout-unsupported': {
      severities: ['blocker'],
      overridable: false,
      when: "belay has no driver for a node's runtime, kubelet or etcd, or the cluster has no kubeadm-config.",
    },
    'no-control-plane': {
      severities: ['blocker'],
      overridable: false,
      when: 'No Node is labelled as a control plane.',
    },
    'tools-missing': {
      severities: ['blocker'],
      overridable: false,
      when: 'A node lacks a program that belay runs there.',
    },
    'runtime-shadowed': {
      severities: ['warning'],
      when: "Plain files run in place of the runtime's package, or will, so updates of the package do not change the runtime.",
    },
    'repository-key-renewed': {
      severities: ['info'],
      when: "A node's copy of an apt repository's key has expired or will within 30 days, and the upgrade renews it.",
    },
    'node-not-linux': {
      severities: ['info'],
      when: 'A node does not run Linux, and is left alone.',
    },
  },
} satisfies Topic;
