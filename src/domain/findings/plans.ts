import type { Topic } from './topic.ts';

export const PLANS = {
  title: 'Plans and open operations',
  entries: {
    'upgrade-open': {
      severities: ['blocker'],
      overridable: false,
      when: "Another operation holds the cluster's Lease.",
    },
    'upgrade-taken-over': {
      severities: ['warning'],
      when: '`--take-over` takes the cluster from another operation.',
    },
    'plan-outdated': {
      severities: ['blocker'],
      overridable: false,
      when: 'The saved plan no longer matches what the cluster needs.',
    },
    'check-not-run': {
      severities: ['warning', 'info'],
      when: 'A check could not run, and the finding says why. Only information if the check can never run on such a node.',
    },
    'ignore-unused': {
      severities: ['info'],
      when: '`--ignore` names an id that matches no blocker in the plan.',
    },
  },
} satisfies Topic;
