import type { Topic } from './topic.ts';

export const REACHING = {
  title: 'Reaching the API and the nodes',
  note: 'Trouble with a host is a blocker if belay has to log in to its Node, and else a warning.',
  entries: {
    'api-unreachable': {
      severities: ['blocker'],
      overridable: false,
      when: 'The API gives no answer, or what answers is not Kubernetes.',
    },
    'kubeconfig-needed': {
      severities: ['blocker'],
      overridable: false,
      when: '`belay certs` has no kubeconfig, and no control-plane host can sign a certificate for it.',
    },
    'api-denied': {
      severities: ['blocker'],
      overridable: false,
      when: 'The API refuses the credentials, belay cannot get them, or this is not the cluster that was expected.',
    },
    'ssh-unreachable': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: 'A host gives no answer over SSH.',
    },
    'ssh-login-refused': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: 'The host refuses the login, or the account does not run commands.',
    },
    'ssh-key-unusable': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: 'An SSH key cannot be read or unlocked.',
    },
    'ssh-host-key-unknown': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: 'known_hosts has no key for the host. `belay host-keys` lists and adds such keys.',
    },
    'ssh-host-key-changed': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: "The host's key is revoked, or is not the one in known_hosts.",
    },
    'ssh-known-hosts-unusable': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: 'A known_hosts file cannot be read or written.',
    },
    'ssh-forwarding-refused': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: 'sshd on a bastion or a node does not allow a forwarded connection that belay needs.',
    },
    'ssh-output-too-large': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: 'A command on the host prints more than belay reads.',
    },
    'sudo-refused': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: 'The account cannot become root.',
    },
    'sudo-password-wrong': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: 'sudo refuses the password that was given.',
    },
    'node-unreadable': {
      severities: ['blocker'],
      overridable: false,
      when: 'A node that belay has to log in to cannot be read, for a reason that has no id of its own.',
    },
    'host-unreadable': {
      severities: ['warning'],
      when: 'A host that the plan can do without cannot be read, for a reason that has no id of its own.',
    },
    'wrong-machine': {
      severities: ['blocker'],
      overridable: false,
      when: 'The host that answers is not the machine of the expected Node or etcd member.',
    },
    'node-without-host': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: 'No host in the inventory matches this Node.',
    },
    'node-ambiguous': {
      severities: ['blocker', 'warning'],
      overridable: false,
      when: 'Two Nodes report the same machine id and boot id.',
    },
    'host-without-node': {
      severities: ['warning'],
      when: 'An inventory host matches no Node, and is left alone.',
    },
    'host-not-in-inventory': {
      severities: ['blocker'],
      overridable: true,
      when: 'The inventory lacks a host that the upgrade names.',
    },
  },
} satisfies Topic;
