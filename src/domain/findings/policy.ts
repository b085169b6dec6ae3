import type { Topic } from './topic.ts';

export const POLICY = {
  title: 'Limits, windows, gates and hooks',
  note: '[Pace the rollout](../guides/pace.md) and [Run your own checks](../guides/hooks.md) describe these settings.',
  entries: {
    'choice-matches-nothing': {
      severities: ['blocker'],
      overridable: true,
      when: 'An entry in `limit`, `poolOrder` or `maxUnavailablePer` matches no node.',
    },
    'limit-breaks-skew': {
      severities: ['blocker'],
      overridable: false,
      when: '`--limit` leaves out a control-plane node or a member of etcd that needs the target, or a worker that would fall too far behind.',
    },
    'nodes-left-out': { severities: ['info'], when: '`--limit` leaves other nodes out.' },
    'windows-too-short': {
      severities: ['blocker'],
      overridable: false,
      when: 'No maintenance window is as long as a node usually takes.',
    },
    'reboot-unused': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: '`reboot` is `always`, and a node needs no upgrade, so it is not rebooted. A blocker where the flag is given and no node at all would reboot.',
    },
    'setting-unused': {
      severities: ['warning'],
      when: '`via` names a release that the upgrade does not pass through, or `runtime.sha256` is given and no runtime is installed.',
    },
    'gate-token-exposed': {
      severities: ['blocker'],
      overridable: false,
      when: 'A gate has a token, and a URL that is neither https nor on loopback.',
    },
    'gate-closed': { severities: [], when: 'A health gate did not pass within its deadline.' },
    'hook-failed': { severities: [], when: 'A hook ended with a status other than 0, or not in time.' },
    'drain-deferred': {
      severities: [],
      when: 'A PodDisruptionBudget blocked a drain, so the node was postponed. Nothing halts.',
    },
    'workload-not-back': {
      severities: [],
      when: 'The pods that took the place of evicted ones were not ready within their deadline.',
    },
    'node-left': { severities: [], when: "A worker's Node was deleted. The rollout goes on without it." },
    'soak-failed': {
      severities: [],
      when: 'During its soak, something on a canary node restarted or lost its readiness.',
    },
  },
} satisfies Topic;
