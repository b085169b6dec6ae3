import { mayBeIssued, type Authority } from '../certificates/pki.ts';
import type { Finding } from '../findings/finding.ts';
import type { PkiHost } from '../operations/certificates/visits.ts';
import type { Spec } from '../spec.ts';
import { blocker } from './blocker.ts';
import { checkObstacle, whyNotIssued } from './renewal.ts';

const BY_HAND = 'rotate this CA by hand';

export function checkRotation(hosts: PkiHost[], { limit, maxFailures }: Spec): Finding[] {
  const obstacles = hosts.flatMap((host) => checkObstacle(host, true));
  if (obstacles.length > 0) return obstacles;
  const servers = hosts.filter(({ pki }) => pki.hasControlPlane);
  const rotation = servers.find(({ pki }) => pki.rotation)?.pki.rotation;
  const ids = (rotation ? [rotation.old, rotation.new] : [servers[0] && clusterCaOn(servers[0])]).map(
    (each) => each?.id,
  );
  const refuse = (message: string, remedy: string, node?: string): Finding =>
    blocker('ca-not-rotatable', message, remedy, node);

  return [
    ...((limit ?? maxFailures)
      ? [refuse('a node that is left out would lose the API', 'leave --limit and --max-failures out')]
      : []),
    ...servers.flatMap((host) => {
      const problem = problemWith(clusterCaOn(host), ids);
      return problem ? refuse(problem, BY_HAND, host.name) : [];
    }),
    ...hosts.flatMap(({ name, pki }) => [
      ...(pki.etcdAuthorities.some((id) => ids.includes(id))
        ? [refuse("etcd uses the cluster's CA too", BY_HAND, name)]
        : []),
      ...pki.leaves
        .filter(
          (leaf) => leaf.issuer !== undefined && ids.includes(leaf.issuer) && !mayBeIssued(leaf, pki, name),
        )
        .map((leaf) =>
          refuse(
            `${leaf.path} cannot be issued again, as ${whyNotIssued(leaf)}`,
            'replace or remove it',
            name,
          ),
        ),
    ]),
  ];
}

function clusterCaOn({ pki }: PkiHost): Authority | undefined {
  return pki.bundles.find(({ path }) => path === pki.clusterCa)?.authorities[0];
}

function problemWith(authority: Authority | undefined, ids: (string | undefined)[]): string | undefined {
  if (!authority) return "its controller manager does not sign with the API server's --client-ca-file alone";
  if (!ids.includes(authority.id)) return 'it has another CA than the other control-plane nodes';
  if (!authority.hasKey) return `it lacks the key of ${authority.path}, as with an external CA`;
  return authority.isSelfSigned
    ? undefined
    : `another CA has signed ${authority.path}, and belay makes only a self-signed one`;
}
