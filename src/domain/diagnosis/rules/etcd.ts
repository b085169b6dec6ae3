import type { Rule } from '../rule.ts';

export const ETCD_RULES = [
  {
    id: 'etcd-membership-stale',
    severity: 'blocker',
    message: 'etcd finds members that should not be there',
    explain: () => ({
      cause:
        "etcd's v2 and v3 stores may disagree about its members. etcd 3.5 used the v2 store, and 3.6 uses the v3 store.",
      remedy:
        'Take a snapshot and bring every member to 3.5.26 or later, which repairs this, before any goes to 3.6.',
    }),
    signs: [{ keyword: 'too many learner', pattern: /membership: too many learner member/ }],
  },
  {
    id: 'etcd-not-restarted',
    severity: 'warning',
    message: 'an etcd member runs an older version than its peers',
    explain: (version = 'an older version') => ({
      cause: `This member still runs ${version}. If its binary was replaced, it changes version at its next restart.`,
      remedy: 'Check that every member is healthy, then restart the old ones, one at a time.',
    }),
    signs: [
      {
        keyword: 'not up-to-date',
        pattern: /local etcd version (?<subject>\d[\d.]{2,12}) is not up-to-date/,
      },
    ],
    endedBy: [{ keyword: 'cluster version', pattern: /updated (?:the )?cluster version/ }],
  },
  {
    id: 'rke-state-missing',
    severity: 'blocker',
    message: 'RKE cannot reach a healthy etcd',
    explain: () => ({
      cause:
        "If cluster.rkestate was missing, RKE treated the cluster as new and issued certificates that etcd's members do not trust.",
      remedy:
        'Put the original cluster.rkestate beside cluster.yml before another rke up. If it was there, read the log of the etcd container.',
    }),
    signs: [{ keyword: 'Etcd Cluster', pattern: /Etcd Cluster is not healthy/ }],
    endedBy: [{ keyword: 'Finished building', pattern: /Finished building Kubernetes cluster successfully/ }],
  },
  {
    id: 'certificate-refused',
    severity: 'warning',
    message: 'a peer keeps refusing a certificate',
    explain: () => ({
      cause:
        'The two sides do not trust the same CA, or a certificate has expired. rke up without its state file causes the first.',
      remedy:
        'Compare the CA and the dates of the certificates on both sides. On RKE1, restore the original cluster.rkestate.',
    }),
    signs: [
      {
        keyword: 'bad certificate',
        // Any browser or scanner makes a web server say this.
        pattern: /remote error: tls: bad certificate(?<!TLS handshake error from.{0,100})/,
        times: 3,
      },
    ],
    yieldsTo: ['rke-state-missing'],
  },
  {
    id: 'etcd-quorum-lost',
    severity: 'warning',
    message: "the API server's storage stays unavailable",
    explain: () => ({
      cause:
        'The API server keeps failing to load from etcd, as it does when too many members are down at once.',
      remedy:
        'Check each member with etcdctl endpoint health. Restart no other member until all of them answer.',
    }),
    // Every API server says this for a moment as it starts.
    signs: [{ keyword: '(re)initializing', pattern: /storage is \(re\)initializing/, times: 20 }],
  },
] as const satisfies Rule[];
