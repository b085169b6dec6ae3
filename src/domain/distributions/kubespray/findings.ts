import type { Topic } from '../../findings/topic.ts';

export const KUBESPRAY_FINDINGS = {
  title: 'Kubespray',
  entries: {
    'kubeadm-config-stale': {
      severities: ['blocker'],
      overridable: true,
      when: "kubeadm's ConfigMap lacks settings that run, which the upgrade would lose.",
    },
    'etcd-client-files-missing': {
      severities: ['blocker'],
      overridable: true,
      when: 'A control-plane node lacks the files with which kubeadm would have it reach etcd.',
    },
    'kubespray-parts-stay': {
      severities: ['info'],
      when: 'The CNI, DNS and other parts that Kubespray installs keep their versions.',
    },
    'kubespray-inventory-ahead': {
      severities: ['warning'],
      when: "After a restore, Kubespray's next run would install whatever its inventory names.",
    },
  },
} satisfies Topic;
