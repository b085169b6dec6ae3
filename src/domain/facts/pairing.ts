/** Pairs each Node with its inventory host by machine id and boot id, since their names often differ. */
import type { ListedHost } from '../drivers/index.ts';
import { BelayError } from '../errors.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import type { ClusterNode } from './cluster.ts';
import type { MachineIds } from './machine-ids.ts';

export type SeenHost = ListedHost & ({ ids: MachineIds; error?: never } | { ids?: never; error: BelayError });

interface Pairing {
  /** For each Node, by name: the name of its host, or why it has none. */
  partners: Map<string, string | BelayError>;
  /** Findings about the hosts that match no Node. */
  findings: Finding[];
}

export function pairUp(nodes: ClusterNode[], hosts: SeenHost[]): Pairing {
  const hostsById = groupedBy(hosts, ({ ids }) => ids?.machineId);
  const nodesById = groupedBy(nodes, ({ machineId }) => machineId);
  const failed = hosts.filter(({ error }) => error);
  const failedByName = new Map(failed.flatMap((host) => [[host.address, host] as const, [host.name, host]]));

  const partners: Pairing['partners'] = new Map();
  const accountedFor = new Set<SeenHost | undefined>();
  for (const node of nodes) {
    const candidates = hostsById.get(node.machineId) ?? [];
    const alike = nodesById.get(node.machineId) ?? [];
    const twins = alike.filter((other) => other !== node && other.bootId === node.bootId);
    const isUnique = node.machineId !== '' && alike.length === 1 && candidates.length === 1;
    // A different boot id means an unreported reboot, or that this host is a clone of one that did not answer.
    const mayHaveRebooted = node.bootId === '' || (!node.ready && failed.length === 0);
    const host = candidates.find(
      ({ ids }) => (isUnique && mayHaveRebooted) || (node.bootId !== '' && ids?.bootId === node.bootId),
    );
    // A name cannot pair a host, but it shows which unreachable host's error to report for this Node.
    const namesake = host ? undefined : (failedByName.get(node.name) ?? failedByName.get(node.address));

    accountedFor.add(host ?? namesake);
    // Any of these hosts may be the Node's, so report none of them as unpaired.
    if (twins.length > 0)
      for (const each of candidates) if (each.ids?.bootId === node.bootId) accountedFor.add(each);
    if (host) partners.set(node.name, twins.length > 0 ? oneMachine(node, twins) : host.name);
    else partners.set(node.name, namesake?.error ?? noHost(node));
  }
  return { partners, findings: hosts.filter((host) => !accountedFor.has(host)).flatMap(leftOver) };
}

export function warningOf(node: string, { message, details }: BelayError): Finding {
  const { id = 'host-unreadable', remedy = 'Log in to it and look.', seen } = details;
  return { id, severity: 'warning', node, message, seen, remedy };
}

/** A Node that is not Ready may be left from an earlier name of the machine, or be a clone that is down. */
function oneMachine(node: ClusterNode, twins: ClusterNode[]): BelayError {
  const others = listSome(twins.map(({ name }) => name));
  const down = [node, ...twins].filter(({ ready }) => !ready).map(({ name }) => name);
  const ownIds =
    'give each host its own /etc/machine-id (systemd-id128 new prints one), then restart its kubelet.';
  return new BelayError('blocked', `this Node has the same machine id and boot id as ${others}`, {
    id: 'node-ambiguous',
    remedy:
      down.length === 0
        ? `These Nodes are all Ready, so their hosts are clones that share a kernel. Do not delete a Node. Instead, ${ownIds}`
        : `Not Ready: ${listSome(down.sort())}. If such a Node is only an old name of the machine, remove it with kubectl delete node. If it has a host of its own, ${ownIds}`,
  });
}

function noHost({ machineId }: ClusterNode): BelayError {
  const id = machineId ? `, whose machine id is ${machineId}` : '';
  return new BelayError('blocked', `no host in the inventory matches this Node${id}`, {
    id: 'node-without-host',
    remedy: "Add its machine to the inventory, or check that the inventory is this cluster's.",
  });
}

function leftOver({ name, isEtcdOnly, error }: SeenHost): Finding[] {
  if (error) return [warningOf(name, error)];
  if (isEtcdOnly) return [];
  return [
    {
      id: 'host-without-node',
      severity: 'warning',
      node: name,
      message: 'this inventory host matches no Node, and is left alone',
      remedy: 'If it is listed twice or has left the cluster, take it out of the inventory.',
    },
  ];
}
