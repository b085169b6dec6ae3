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
      when: 'The target is of another major, or no release is found of a minor on the way.',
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
      when: 'A hop goes to a release with a known fault that this cluster would meet: 1.34.0 or 1.34.1 with a StatefulSet, 1.34.1 with a worker that is not named as its host is, or 1.35.0 with no flag in `kubeadm-flags.env`.',
    },
    'kubelet-too-old': {
      severities: ['blocker'],
      overridable: true,
      when: 'A node that belay leaves alone would fall too far behind the control plane.',
    },
    'removed-api-requested': {
      severities: ['warning'],
      when: 'On a move to another minor, the metrics of the one API server that answers show a request, since it started, for an API that it says the target drops.',
    },
    'removed-api-in-helm': {
      severities: ['blocker'],
      overridable: true,
      when: "On a move to another minor, a deployed Helm release holds an API that the move takes away, of those that go between 1.25 and 1.32. belay reads Helm's Secrets, and keeps only their kinds.",
    },
  },
} satisfies Topic;
