import type { Topic } from './topic.ts';

export const DOCTOR = {
  title: 'Broken nodes',
  entries: {
    'containers-orphaned': {
      severities: ['blocker'],
      overridable: true,
      when: 'Containers that the runtime reports as exited are still running.',
    },
    'kubelet-not-restarted': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: "The kubelet's file has been replaced by one of the same minor. A warning of `doctor`, and a blocker of a plan that does not replace that kubelet.",
    },
    'kubelet-half-upgraded': {
      severities: ['blocker'],
      overridable: true,
      when: "The kubelet's file has been replaced by one of another minor, or one that does not run. It does not block a plan that replaces that kubelet.",
    },
    'runtime-down': {
      severities: ['blocker'],
      overridable: false,
      when: '`doctor` finds the runtime stopped or hung, and its log shows no known failure.',
    },
    'kubelet-down': {
      severities: ['blocker'],
      overridable: false,
      when: '`doctor` finds the kubelet down or the node not Ready, and its log shows no known failure.',
    },
    'pods-cannot-start': {
      severities: ['blocker'],
      overridable: false,
      when: '`doctor` cannot start and stop a probe pod on a Ready node, and finds no cause.',
    },
  },
} satisfies Topic;
