import type { Topic } from '../../findings/topic.ts';

export const KUBESPRAY_FINDINGS = {
  title: 'Kubespray',
  entries: {
    'kubeadm-config-stale': {
      severities: ['blocker'],
      overridable: true,
      when: "kubeadm's ConfigMap lacks settings that are in use, so the upgrade would lose them.",
    },
    'etcd-client-files-missing': {
      severities: ['blocker'],
      overridable: true,
      when: 'A control-plane node lacks the files that kubeadm would configure it to reach etcd with.',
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
