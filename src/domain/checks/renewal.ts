import { authoritiesOf, hasExpired, leavesToRenew, mayBeIssued, type Leaf } from '../certificates/pki.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import { signerOf, type PkiHost } from '../operations/certificates/visits.ts';
import type { Spec } from '../spec.ts';
import { blocker } from './blocker.ts';

export function checkRenewal(visited: PkiHost[], all: PkiHost[]): Finding[] {
  const obstacles = all.flatMap((host) => checkObstacle(host, visited.includes(host)));
  return obstacles.length > 0
    ? obstacles
    : [...checkAuthorities(visited, all), ...all.flatMap(checkLeftOver)];
}

/** The proof asks each server for its certificate, so that must be possible unless the server is down already. */
export function checkObstacle({ name, pki }: PkiHost, isVisited: boolean): Finding[] {
  const isDown = pki.leaves.some((leaf) => hasExpired(leaf, pki) && mayBeIssued(leaf, pki, name));
  const [silent] = pki.served.flatMap(({ server, certificate }) =>
    typeof certificate === 'string' && server !== 'kube-apiserver-loopback'
      ? `${server} shows no certificate: ${certificate}`
      : [],
  );
  const obstacle = pki.obstacle ?? (isVisited && !isDown ? silent : undefined);
  const remedy = 'belay needs a kubelet under systemd, openssl, curl, and an sshd that forwards TCP';
  return obstacle ? [blocker('certificates-unsupported', obstacle, remedy, name)] : [];
}

function checkAuthorities(visited: PkiHost[], all: PkiHost[]): Finding[] {
  const used = visited.flatMap(({ name, pki }) =>
    leavesToRenew(pki, name).flatMap(({ issuer }) => {
      const same = authoritiesOf(pki).filter(({ id }) => id === issuer);
      const authority = same.find((each) => !hasExpired(each, pki)) ?? same[0];
      return authority ? { ...authority, isOver: hasExpired(authority, pki) } : [];
    }),
  );
  return [...groupedBy(used, ({ id }) => id).values()].flatMap(([{ id, subject, isOver }]): Finding[] => {
    if (isOver)
      return [
        blocker(
          'ca-expired',
          `the CA ${subject} has expired, and with it all that it signs`,
          'replace that CA by hand',
        ),
      ];
    if (signerOf(id, all)) return [];
    return [
      {
        id: 'ca-external',
        severity: 'warning',
        message: `no machine has the key of ${subject}, so belay writes requests for it, and waits for the answers`,
        remedy: 'if a machine of etcd has that key, give -i an inventory that lists it',
      },
    ];
  });
}

function checkLeftOver({ name: node, pki }: PkiHost): Finding[] {
  const isLeft = (leaf: Leaf): boolean =>
    !leaf.isSelfSigned && !leaf.isRotated && !mayBeIssued(leaf, pki, node);
  return pki.leaves.filter(isLeft).map(({ path, issuer, profile }) => ({
    id: 'certificate-not-renewed',
    severity: 'warning',
    node,
    subject: path,
    message: `${path} is not renewed, as ${whyNotIssued({ issuer, profile })}`,
    remedy: 'get a new one from whoever issued it',
  }));
}

export function whyNotIssued({ issuer, profile }: Pick<Leaf, 'issuer' | 'profile'>): string {
  if (issuer === undefined) return "none of the cluster's CAs has signed it";
  return profile
    ? "it is not this node's own"
    : 'its key is not beside it, or belay makes no such key or name';
}

export function checkExpired(
  visited: PkiHost[],
  all: PkiHost[],
  { limit }: Spec,
  heedsOwners: boolean,
): Finding[] {
  // With no API there is no Lease to read.
  const owners = new Set(heedsOwners ? all.flatMap(({ pki }) => pki.owner ?? []) : []);
  const twice = [...groupedBy(all, ({ name }) => name).values()].filter((same) => same.length > 1);
  return [
    ...[...owners].map((owner) =>
      blocker(
        'upgrade-open',
        `${owner} has begun on these machines, and has not ended`,
        'make sure that it is not at work, and add --take-over',
      ),
    ),
    ...twice.map((same) =>
      blocker(
        'certificates-unsupported',
        `${listSome(same.map(({ address }) => address))} have the same kubelet's certificate`,
        'list only the real one in the inventory',
        same[0].name,
      ),
    ),
    ...(limit
      ? [
          blocker(
            'certificates-unsupported',
            'with expired certificates, belay cannot keep to --limit',
            'leave it out',
          ),
        ]
      : []),
    {
      id: 'renewal-over-ssh',
      severity: 'warning',
      message: `certificates have expired on ${listSome(visited.map(({ name }) => name))}, so belay renews only there, over SSH alone, with no windows, gates, hooks or probe pods`,
      remedy: 'afterwards, copy /etc/kubernetes/admin.conf anew if you use it, and run belay doctor',
    },
  ];
}
