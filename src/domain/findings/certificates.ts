import type { Topic } from './topic.ts';

export const CERTIFICATES = {
  title: 'Renewing certificates',
  note: "[Check and renew the certificates](../guides/certificates.md) and [Replace the cluster's CA](../guides/rotate-ca.md) describe these commands.",
  entries: {
    'certificates-unsupported': {
      severities: ['blocker'],
      overridable: false,
      when: 'A kubelet runs in a container, a machine lacks openssl or curl, or a server shows no certificate. After an expiry: `--limit`, or two machines with one name.',
    },
    'certificate-not-renewed': {
      severities: ['warning'],
      when: "A certificate is from another CA, has no key beside it, or is on a worker node and not that node's own.",
    },
    'ca-external': {
      severities: ['warning'],
      when: "No machine has a CA's key, so the renewal waits for you.",
    },
    'ca-expired': {
      severities: ['blocker'],
      overridable: false,
      when: 'The CA that would sign has expired itself.',
    },
    'renewal-over-ssh': {
      severities: ['warning'],
      when: 'A certificate has expired, so the renewal does without the API.',
    },
    'certificate-unfit': {
      severities: ['blocker'],
      overridable: false,
      when: 'An answer to a request has the wrong key, CA, subject, names, usages or dates.',
    },
    'ca-not-rotatable': {
      severities: ['blocker'],
      overridable: false,
      when: "The cluster's CA is external, is not self-signed, is etcd's too, or has signed something that belay cannot issue again. Or a node would be left out.",
    },
  },
} satisfies Topic;
