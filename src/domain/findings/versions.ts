import type { Topic } from './topic.ts';

export const VERSIONS = {
  title: 'Versions and removed APIs',
  entries: {
    downgrade: {
      severities: ['blocker'],
      overridable: false,
      rulesOutTarget: true,
      when: 'The target is older than an API server or kubelet of the cluster.',
    },
    'minor-skipped': {
      severities: ['blocker'],
      overridable: false,
      rulesOutTarget: true,
      when: 'The target is of another major version, or belay finds no release of an intermediate minor.',
    },
    'control-plane-skew': {
      severities: ['blocker'],
      overridable: false,
      rulesOutTarget: true,
      when: "The control plane's versions are more than one minor apart.",
    },
    'release-faulty': {
      severities: ['blocker'],
      overridable: true,
      when: 'A hop goes to a release with a known fault that this cluster would meet: 1.34.0 or 1.34.1 with a StatefulSet, 1.34.1 with a worker whose Node name differs from its hostname, or 1.35.0 with no flag in `kubeadm-flags.env`.',
    },
    'kubelet-too-old': {
      severities: ['blocker'],
      overridable: true,
      when: 'A node that belay leaves alone would fall too far behind the control plane.',
    },
    'removed-api-requested': {
      severities: ['warning'],
      when: 'On a move to another minor, an API that the target removes has been requested since the API server started. belay reads the metrics of the one API server that answers.',
    },
    'removed-api-in-helm': {
      severities: ['blocker'],
      overridable: true,
      when: "On a move to another minor, a deployed Helm release holds an API that the move removes. This covers the removals from 1.25 to 1.32. belay reads Helm's Secrets, and keeps only their kinds.",
    },
  },
} satisfies Topic;
