/** Finds the cluster among an inventory's hosts, by Kubespray's names for its groups. */
import { badInput, quote } from '../../problems.ts';
import { Flaw, type Place, refuse } from '../flaw.ts';
import { type Candidate, settleHosts } from '../hosts.ts';
import { type Inventory, type Role, ROLES } from '../inventory.ts';
import { textOf } from '../values.ts';
import { Ancestry } from './ancestry.ts';
import type { Graph, Group, Host } from './graph.ts';
import type { Sources } from './installed.ts';
import { loginsOf } from './logins.ts';
import { isOn } from './switches.ts';
import type { VariablesOf } from './template.ts';
import { merged, remembering } from './variables.ts';
import type { VarsFiles } from './vars-files.ts';

const ROLE_GROUPS: Record<Role, string[]> = {
  'control-plane': ['kube_control_plane', 'kube-master', 'kube_master'],
  etcd: ['etcd'],
  worker: ['kube_node', 'kube-node'],
};

const SSH_CONNECTION = /^(?:ansible\.(?:builtin|legacy)\.)?(?:ssh|smart|)$/;

/** `files` has one entry for each source, in their order. */
export async function readCluster(graph: Graph, files: VarsFiles[], sources: Sources): Promise<Inventory> {
  const ancestry = new Ancestry(graph);
  const members = [...graph.hosts.values()].flatMap((host) => {
    const groups = ancestry.groupsOf(host).map(({ name }) => name);
    const roles = ROLES.filter((role) => groups.some((name) => ROLE_GROUPS[role].includes(name)));
    return roles.length > 0 ? [{ host, groups, roles }] : [];
  });
  if (members.length === 0) {
    const cause =
      graph.hosts.size === 0 ? 'names no host' : 'has no host in kube_control_plane, kube_node or etcd';
    const remedy =
      "List the cluster's machines, or their groups, under kube_control_plane, kube_node and etcd.";
    throw badInput([{ where: sources.paths.join(', '), cause, remedy }, ...graph.warnings]);
  }

  const bastion = bastionIn(graph);
  const variablesOf = variablesByHost(graph, ancestry, files);
  const hosts = [...new Set([...members.map(({ host }) => host), ...(bastion ? [bastion] : [])])];
  const logins = await loginsOf(hosts, variablesOf, sources);
  const candidates = members.map(({ host, groups, roles }): Candidate => {
    const { name } = host;
    const access = logins.get(host) ?? { address: name };
    if (graph.groups.has(name) && !groups.includes(name) && access.address === name) refuseAmbiguous(host);
    return { name, ...access, roles };
  });
  return {
    hosts: settleHosts(candidates, sources.replaced),
    groups: new Map(members.map(({ host, groups }) => [host.name, groups])),
    staticContainerd: new Set(
      candidates
        .map(({ name }) => name)
        .filter((name) => isOn('containerd_static_binary', name, variablesOf)),
    ),
    bastion: bastion && logins.get(bastion),
    warnings: [...graph.warnings, ...otherConnections(hosts, variablesOf)],
  };
}

/** Kubespray's bastion is the host named `bastion`. Its Terraform inventories have a group of that name instead. */
function bastionIn({ hosts, groups }: Graph): Host | undefined {
  const group = groups.get('bastion');
  return hosts.get('bastion') ?? (group && [...hosts.values()].find((host) => host.groups.has(group)));
}

function variablesByHost(graph: Graph, ancestry: Ancestry, files: VarsFiles[]): VariablesOf {
  const ownVariablesOf = remembering((group: Group) => remembering(merged(group.variables)));
  return (name) => {
    const host = graph.hosts.get(name);
    if (!host) return undefined;
    const groups = ancestry.groupsOf(host);
    const belowAll = groups.filter((group) => group !== graph.all);
    // Ansible's precedence, lowest first. Among groups other than `all`, a later source overrides a narrower group.
    return merged([
      ...groups.map(ownVariablesOf),
      ...files.flatMap(({ ofGroup }) => ofGroup('all')),
      ...files.flatMap(({ ofGroup }) => belowAll.flatMap((group) => ofGroup(group.name))),
      ...host.variables,
      ...files.flatMap(({ ofHost }) => ofHost(name)),
    ]);
  };
}

/** Only a warning, since SSH may reach such a host too, and belay checks which machine answers. */
function otherConnections(hosts: Host[], variablesOf: VariablesOf): Flaw[] {
  const places = new Set<Place>();
  for (const { name } of hosts) {
    const variable = variablesOf(name)?.('ansible_connection');
    if (variable && !SSH_CONNECTION.test(textOf(variable.value) ?? '?')) places.add(variable.place);
  }
  const cause = 'ansible_connection is not followed: the host is reached over SSH, at its address';
  return [...places].map((place) => new Flaw(place, cause, 'Check that ssh reaches the host there.'));
}

/** Refuses a group that is listed as a host. Ansible would treat it as a machine, and its hosts would lack the role. */
function refuseAmbiguous({ name, place }: Host): never {
  return refuse(
    place,
    `${quote(name)} is ambiguous: it is listed as a host, but it is the name of a group`,
    'If the group is meant, list it under children, as in [etcd:children]. If a machine is, give it an ansible_host.',
  );
}
