/** RKE1's cluster.yml. */
import { basename, dirname, join } from 'node:path';
import { IMAGE_KEYS, IMAGE_NAME, type RkeSettings } from '../../../domain/distributions/rke1/release.ts';
import type { KeySource } from '../../../domain/ssh/route.ts';
import { Flaw, refuse } from '../../inventory/flaw.ts';
import { type Candidate, type Replaced, settleHosts } from '../../inventory/hosts.ts';
import { InventoryText } from '../../inventory/inline-text.ts';
import { type Access, type Deferred, type Inventory, type Role, ROLES } from '../../inventory/inventory.ts';
import { LIMITS } from '../../inventory/limits.ts';
import type { Tree } from '../../inventory/tree.ts';
import {
  readAddress,
  readHostName,
  readPath,
  readPort,
  readUser,
  textOf,
  type Variable,
} from '../../inventory/values.ts';
import { badInput, quote } from '../../problems.ts';

const RKE_ROLES: Record<Role, string> = { 'control-plane': 'controlplane', etcd: 'etcd', worker: 'worker' };

export function isClusterYml({ nodes }: Record<string, unknown>): boolean {
  return Array.isArray(nodes);
}

/** RKE1's nodes have no admin kubeconfig. `rke up` writes one next to cluster.yml. */
export function kubeconfigBeside(clusterYml: string): string {
  return join(dirname(clusterYml), `kube_config_${basename(clusterYml)}`);
}

export function readClusterYml(cluster: Tree, replaced?: Replaced): Inventory {
  const list = cluster.at('nodes');
  const nodes = list.items('nodes');
  if (nodes.length === 0) refuse(list.place, 'nodes is empty', "List the cluster's machines there.");
  if (nodes.length > LIMITS.hosts) {
    refuse(list.place, `has more than ${LIMITS.hosts} nodes`, "List one cluster's machines only.");
  }

  const members = new Map<string, Candidate>();
  for (const node of nodes) {
    const member = memberOf(node, cluster);
    if (members.has(member.name)) {
      const remedy = 'Give each node its own address and hostname_override.';
      refuse(node.place, `a second node is named ${quote(member.name)}`, remedy);
    }
    members.set(member.name, member);
  }
  const bastion = accessOf(cluster.at('bastion_host'), cluster);
  return {
    hosts: settleHosts([...members.values()], replaced),
    bastion,
    rke: settingsOf(cluster),
    warnings: [],
  };
}

function settingsOf(cluster: Tree): RkeSettings {
  const pins = IMAGE_KEYS.map((key) => [key, imageAt(cluster.at('system_images').at(key))] as const);
  const registries = cluster.at('private_registries').items('private_registries');
  const chosen = registries.find((registry) => isTrue(registry.at('is_default')));
  return {
    systemImages: Object.fromEntries(pins.filter(([, image]) => image !== undefined)),
    registry: chosen && imageAt(chosen.at('url')),
    ignoresDockerVersion: isTrue(cluster.at('ignore_docker_version')),
    enablesCriDockerd: isTrue(cluster.at('enable_cri_dockerd')),
  };
}

function imageAt({ value, isEmpty, place }: Tree): string | undefined {
  if (isEmpty) return undefined;
  if (typeof value === 'string' && IMAGE_NAME.test(value)) return value;
  return refuse(place, 'this is no name of an image or a registry', 'Write it as REGISTRY/NAME:TAG.');
}

function isTrue({ value, isEmpty, place }: Tree): boolean {
  const text = typeof value === 'boolean' ? String(value) : textOf(value);
  if (isEmpty || /^(false|no|n|off)$/i.test(text ?? '')) return false;
  return (
    /^(true|yes|y|on)$/i.test(text ?? '') ||
    refuse(place, 'this is neither true nor false', 'Write one of those.')
  );
}

function memberOf(node: Tree, cluster: Tree): Candidate {
  const access = accessOf(node, cluster) ?? refuse(node.place, 'this node has no address', 'Give it one.');
  const name = readHostName(field(node, 'hostname_override')) ?? access.address;
  if (name instanceof Flaw) throw badInput([name]);
  return { name, ...access, roles: rolesOf(node.at('role')) };
}

function accessOf(machine: Tree, cluster: Tree): Access | undefined {
  const address = readAddress(field(machine, 'address'));
  if (address === undefined) return undefined;
  const usesAgent = [machine, cluster].some((tree) => isTrue(tree.at('ssh_agent_auth')));
  return {
    address,
    port: readPort(field(machine, 'port')),
    user: readUser(field(machine, 'user')),
    keyFile: usesAgent ? undefined : sourceOf('ssh_key', machine, cluster),
    certificate: usesAgent ? undefined : sourceOf('ssh_cert', machine, cluster),
  };
}

/** As in RKE, an inline key or certificate takes precedence over a path. */
function sourceOf(
  name: 'ssh_key' | 'ssh_cert',
  machine: Tree,
  cluster: Tree,
): Deferred<KeySource> | undefined {
  const { value, place } = machine.at(name);
  const text = textOf(value)?.trim();
  if (text === undefined)
    return new Flaw(place, `${name} is not text`, `Write it under ${name}: |, or use ${name}_path.`);
  if (text !== '') return new InventoryText(text, place);
  return readPath(field(machine, `${name}_path`)) ?? readPath(field(cluster, `${name}_path`));
}

function rolesOf(list: Tree): Role[] {
  const remedy = 'Give each node one or more of controlplane, etcd and worker.';
  const given = list
    .items('role')
    .map(
      ({ value, place }) =>
        ROLES.find((role) => RKE_ROLES[role] === value) ??
        refuse(place, "this role is none of RKE1's", remedy),
    );
  if (given.length === 0) refuse(list.place, 'this node has no role', remedy);
  return ROLES.filter((role) => given.includes(role));
}

function field(tree: Tree, name: string): Variable {
  const { value, place } = tree.at(name);
  return { name, value, place };
}
