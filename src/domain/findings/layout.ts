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
      when: "Plain files run in place of the runtime's package, or will, so that no update of the package reaches it.",
    },
    'repository-key-renewed': {
      severities: ['info'],
      when: "A node's copy of an apt repository's key has expired or will within 30 days, and the upgrade renews it.",
    },
    'node-not-linux': {
      severities: ['info'],
      when: 'A node does not run Linux, and is left alone.',
    },
    'kubeadm-config-stale': {
      severities: ['blocker'],
      overridable: true,
      when: "On Kubespray, kubeadm's ConfigMap lacks settings that run, which the upgrade would lose.",
    },
    'etcd-client-files-missing': {
      severities: ['blocker'],
      overridable: true,
      when: 'On Kubespray, a control-plane node lacks the files with which kubeadm would have it reach etcd.',
    },
    'kubespray-parts-stay': {
      severities: ['info'],
      when: 'The CNI, DNS and other parts that Kubespray installs keep their versions.',
    },
  },
} satisfies Topic;
