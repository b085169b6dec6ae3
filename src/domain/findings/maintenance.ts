import type { Topic } from './topic.ts';

export const MAINTENANCE = {
  title: 'Patches and reboots',
  note: '[Patch and reboot the nodes](../guides/patch.md) describes these commands.',
  entries: {
    'patch-unsupported': {
      severities: ['blocker'],
      overridable: false,
      when: 'A node has a read-only system, or neither apt nor dnf.',
    },
    'repository-unreadable': {
      severities: ['blocker'],
      overridable: true,
      when: "A node's package manager cannot read one of its repositories.",
    },
    'security-updates-unknown': {
      severities: ['blocker'],
      overridable: false,
      when: 'With `--security-only`, apt has no suite that ends in `-security`, or dnf has no advisories.',
    },
    'updates-kept-back': {
      severities: ['warning'],
      when: 'apt leaves an update out, as it would remove a package, or needs one that it may not install.',
    },
    'hosts-not-visited': {
      severities: ['warning'],
      when: 'A Node does not run Linux, or an etcd host is no Node.',
    },
    'plan-too-large': {
      severities: ['blocker'],
      overridable: false,
      when: "The nodes' distinct lists of updates come to more than 1.5 MiB, or about 30,000 packages.",
    },
  },
} satisfies Topic;
