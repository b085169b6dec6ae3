/** What the cluster state says of etcd, wherever its members run. */
import type { ClusterState, InspectedNode } from '../facts/cluster-state.ts';
import type { NodeRef } from '../facts/cluster.ts';
import type { HostFacts } from '../facts/host.ts';
import type { EtcdLayout } from '../plan/step-type.ts';
import { minorOf } from '../version.ts';
import type { BackupHost, EtcdMember, EtcdService, EtcdTool } from './members.ts';
import { etcdctlRestores } from './versions.ts';

export interface MemberHost extends NodeRef {
  facts: HostFacts;
  member: EtcdMember;
  service?: EtcdService;
  tools?: EtcdTool[];
}

/** The oldest external etcd that kubeadm accepts, as of each minor's first release. */
export function leastEtcdFor(kubernetes: string): string {
  return minorOf(kubernetes) >= 31 ? '3.5.11' : '3.4.13';
}

/** The members that the API servers use. */
export function membersOf({ nodes }: ClusterState): EtcdMember[] {
  const views = nodes.flatMap(({ role, host }) =>
    role === 'control-plane' && host?.etcd ? [host.etcd] : [],
  );
  return views.find(({ members }) => members.some(({ id }) => id !== ''))?.members ?? views[0]?.members ?? [];
}

/** Of the members that have answered. */
export function memberVersionsOf(state: ClusterState): string[] {
  return membersOf(state).flatMap(({ version }) => version ?? []);
}

export function memberHostsOf(state: ClusterState): MemberHost[] {
  const members = membersOf(state);
  const machines = [
    ...state.nodes.flatMap(({ name, address, host }) => (host?.etcd ? [{ ...host, name, address }] : [])),
    ...(state.etcdMachines ?? []),
  ];
  return machines.flatMap(({ name, address, facts, etcd }) => {
    const ownId = etcd?.members.find(({ isOwn }) => isOwn)?.id;
    const member = members.find(({ id }) => id !== '' && id === ownId);
    return member ? [{ name, address, facts, member, service: etcd?.service, tools: etcd?.tools }] : [];
  });
}

export function isStacked({ nodes }: ClusterState): boolean {
  return nodes.some(({ host }) => host?.facts.layout.etcd === 'static-pod');
}

/** The members whose host has no tool that can restore a snapshot: no etcdutl, and no etcdctl that restores. */
export function membersWithoutRestorer(state: ClusterState): (MemberHost & { version: string })[] {
  return memberHostsOf(state).flatMap((host) => {
    const {
      tools,
      member: { version },
    } = host;
    if (!tools || !version || tools.includes('etcdutl')) return [];
    return tools.includes('etcdctl') && etcdctlRestores(version) ? [] : [{ ...host, version }];
  });
}

export function backupHostsOf(state: ClusterState): BackupHost[] {
  const supplied = membersWithoutRestorer(state).filter(({ name }) => !state.restorerErrors?.has(name));
  const backupHosts = new Map<string, BackupHost>();
  for (const { name, address, role } of state.nodes) {
    if (role === 'control-plane') backupHosts.set(name, { name, address });
  }
  for (const { name, address, member } of memberHostsOf(state)) {
    const restorer = supplied.find((host) => host.name === name)?.version;
    backupHosts.set(name, { name, address, memberId: member.id, ...(restorer && { restorer }) });
  }
  return [...backupHosts.values()];
}

/** A restore copies files back, so it cannot restore a control plane in containers or in a machine image. */
export function isRestorable({ nodes }: ClusterState): boolean {
  const installers = nodes.map(({ role, host }) => role === 'control-plane' && host?.facts.layout.installer);
  return !installers.includes('container') && !installers.includes('image');
}

/** A worker node may run an etcd that is not the cluster's. */
export function etcdLayoutOf({ host, role }: InspectedNode, hasMember: boolean): EtcdLayout | undefined {
  const layout = host?.facts.layout.etcd;
  return layout === 'none' || (role === 'worker' && !hasMember) ? undefined : layout;
}
