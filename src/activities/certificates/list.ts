import pLimit from 'p-limit';
import {
  listCertificates,
  type CertificateListing,
  type SeenHosts,
} from '../../domain/certificates/listing.ts';
import type { Drivers, ListedHost } from '../../domain/drivers/index.ts';
import { BelayError, expected } from '../../domain/errors.ts';
import type { ClusterNode } from '../../domain/facts/cluster.ts';
import { pairUp } from '../../domain/facts/pairing.ts';
import { HOSTS_AT_ONCE, seeHosts } from '../facts/cluster-state.ts';

/** By the name that the list shows: a machine's address, or why it has none. */
type Machines = Map<string, string | BelayError>;

/** Changes nothing. With an inventory it works while the API server is down. */
export async function readCertificates(drivers: Drivers): Promise<CertificateListing> {
  const nodes = await listNodes(drivers);
  const machines = await findMachines(drivers, nodes);
  // A Node that the inventory lacks would go unnoticed.
  if (needsKubeconfig(nodes))
    machines.set('the API', new BelayError('denied', `${nodes.message}. Pass --kubeconfig`));
  const seen: SeenHosts = new Map(
    await pLimit(HOSTS_AT_ONCE).map(
      machines,
      async ([name, address]) =>
        [
          name,
          address instanceof BelayError
            ? address
            : await drivers.host({ name, address }).certificates().catch(expected),
        ] as const,
    ),
  );
  return listCertificates(seen);
}

export function needsKubeconfig(error: unknown): error is BelayError {
  return error instanceof BelayError && error.details.id === 'kubeconfig-needed';
}

export function listNodes({ cluster }: Drivers): Promise<ClusterNode[] | BelayError> {
  return cluster.nodes.list().then((all) => all.filter(({ os }) => os === 'linux'), expected);
}

export async function findMachines(drivers: Drivers, nodes: ClusterNode[] | BelayError): Promise<Machines> {
  const { listedHosts } = drivers;
  if (listedHosts) return machinesOf(drivers, listedHosts, nodes instanceof BelayError ? [] : nodes);
  if (!(nodes instanceof BelayError)) return new Map(nodes.map(({ name, address }) => [name, address]));
  const remedy = 'Without the API, belay cannot find the machines. Give -i an inventory that lists them.';
  throw new BelayError(nodes.kind, nodes.message, { ...nodes.details, remedy });
}

/** Every host of the inventory, under its Node's name if it has one, and every Node that the inventory lacks. */
async function machinesOf(drivers: Drivers, hosts: ListedHost[], nodes: ClusterNode[]): Promise<Machines> {
  const partners: Machines =
    nodes.length > 0 ? pairUp(nodes, await seeHosts(drivers, hosts)).partners : new Map<string, string>();
  const paired = new Set(partners.values());
  const others = hosts.filter(({ name }) => !paired.has(name) && !partners.has(name));
  return new Map([...partners, ...others.map(({ name }) => [name, name] as const)]);
}
