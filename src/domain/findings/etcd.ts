import type { Topic } from './topic.ts';

export const ETCD = {
  title: 'etcd',
  entries: {
    'etcd-unhealthy': {
      severities: ['blocker'],
      overridable: true,
      when: 'A member is not healthy, where etcd does not run as static pods.',
    },
    'etcd-not-on-hosts': {
      severities: ['blocker'],
      overridable: false,
      when: "`--etcd-version` is given, and etcd runs as static pods or in RKE1's containers.",
    },
    'etcd-hosts-unknown': {
      severities: ['blocker'],
      overridable: false,
      when: 'belay cannot find the machine of a member that it must upgrade, or any machine on which to take the snapshot.',
    },
    'etcd-hop-unsafe': {
      severities: ['blocker'],
      overridable: false,
      rulesOutTarget: true,
      when: 'etcd would go to an older minor, skip one, or, on hosts, reach 3.6 from below 3.5.26 or 3.7 from below 3.6.11.',
    },
    'etcd-too-old': {
      severities: ['blocker'],
      overridable: true,
      when: 'The target etcd version is older than kubeadm accepts for the target Kubernetes version.',
    },
    'etcd-v2-in-use': {
      severities: ['blocker'],
      overridable: true,
      when: 'A member that moves to 3.6 serves the v2 API.',
    },
    'etcd-pin-too-old': {
      severities: ['blocker'],
      overridable: false,
      when: "`etcd.local.imageTag` or a patch keeps a stacked etcd on 3.5, and a hop's kubeadm gives it the flags of 3.6. From 1.36, every kubeadm does.",
    },
    'etcd-flag-rejected': {
      severities: ['blocker', 'warning'],
      overridable: true,
      when: 'etcd would reach 3.7 with an `--experimental-` flag, or 3.6 with one whose successor kubeadm passes too. A variable of that kind, which 3.7 ignores, gives a warning.',
    },
    'etcd-behind': {
      severities: ['warning'],
      when: 'Host etcd stays on an older version than kubeadm advises.',
    },
    'etcd-minor-final': {
      severities: ['warning'],
      when: 'etcd moves to another minor, which only a snapshot takes back.',
    },
    'etcd-events-stays': {
      severities: ['warning'],
      when: '`etcd-events` runs from the file that is replaced, and is not restarted.',
    },
    'no-restore-point': {
      severities: ['warning'],
      when: 'No snapshot is taken, or `belay restore` could not bring the cluster back from it.',
    },
    'etcd-follows': {
      severities: ['info'],
      when: 'Host etcd is too old for the target, so belay upgrades it without being asked.',
    },
    'etcd-alarm': {
      severities: ['blocker'],
      overridable: true,
      when: 'etcd has raised an alarm, such as NOSPACE.',
    },
    'etcd-nearly-full': {
      severities: ['warning'],
      when: "A member's database has passed 80% of its quota.",
    },
    'etcd-not-restarted': {
      severities: ['warning'],
      when: "A host's etcd binary has been replaced, but the old one still runs.",
    },
    'etcd-hop-risky': {
      severities: ['warning'],
      when: 'kubeadm would take a stacked etcd before 3.5.26 to 3.6, or one before 3.6.11 to 3.7.',
    },
  },
} satisfies Topic;
