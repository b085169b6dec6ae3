/** What a survey says of etcd, wherever its members run. */
import type { EtcdMember, EtcdService, EtcdTool, Keeper } from './etcd.ts';
import { etcdctlRestores } from './etcd-versions.ts';
import { versionOfImage } from './rke/release.ts';
import { isRke, type Survey } from './survey.ts';
import { isOlder, minorOf, oldest } from './version.ts';
import type { NodeRef } from './cluster.ts';
import type { HostFacts } from './facts/host.ts';

export interface MemberHost extends NodeRef {
  facts: HostFacts;
  member: EtcdMember;
  service?: EtcdService;
  tools?: EtcdTool[];
}

/** What a host etcd that is too old for the target becomes. etcd advises it as the last stop before 3.6. */
const FALLBACK_ETCD = '3.5.32';

/** kubeadm's floor for an external etcd, as each minor was first released. */
export function leastEtcdFor(kubernetes: string): string {
  return minorOf(kubernetes) >= 31 ? '3.5.11' : '3.4.13';
}

/** The members that the API servers use. */
export function membersOf({ nodes }: Survey): EtcdMember[] {
  const views = nodes.flatMap(({ role, host }) =>
    role === 'control-plane' && host?.etcd ? [host.etcd] : [],
  );
  return views.find(({ members }) => members.some(({ id }) => id !== ''))?.members ?? views[0]?.members ?? [];
}

export function memberHostsOf(survey: Survey): MemberHost[] {
  const members = membersOf(survey);
  const machines = [
    ...survey.nodes.flatMap(({ name, address, host }) => (host?.etcd ? [{ ...host, name, address }] : [])),
    ...(survey.etcdMachines ?? []),
  ];
  return machines.flatMap(({ name, address, facts, etcd }) => {
    const ownId = etcd?.members.find(({ isOwn }) => isOwn)?.id;
    const member = members.find(({ id }) => id !== '' && id === ownId);
    return member ? [{ name, address, facts, member, service: etcd?.service, tools: etcd?.tools }] : [];
  });
}

export function isStacked({ nodes }: Survey): boolean {
  return nodes.some(({ host }) => host?.facts.layout.etcd === 'static-pod');
}

/** The version that host etcd is to have, if it was asked for or Kubernetes needs a newer one. */
export function etcdTargetOf(survey: Survey): string | undefined {
  const { to, etcd } = survey.spec;
  if (isStacked(survey)) return undefined;
  if (isRke(survey)) {
    // cluster.yml may name an etcd that RKE does not run.
    const isRkes = survey.nodes.some(({ host }) => host?.facts.layout.etcd === 'container');
    return isRkes ? versionOfImage(survey.rke?.release?.images.etcd) : undefined;
  }
  const running = oldest(membersOf(survey).flatMap(({ version }) => version ?? []));
  return etcd?.version ?? (to && running && isOlder(running, leastEtcdFor(to)) ? FALLBACK_ETCD : undefined);
}

export function membersToUpgrade(survey: Survey): MemberHost[] {
  const to = etcdTargetOf(survey);
  return to === undefined ? [] : memberHostsOf(survey).filter(({ member }) => member.version !== to);
}

/** Those that have no program beside their etcd that could restore its snapshot. */
export function membersWithoutRestorer(survey: Survey): (MemberHost & { version: string })[] {
  return memberHostsOf(survey).flatMap((host) => {
    const {
      tools,
      member: { version },
    } = host;
    if (!tools || !version || tools.includes('etcdutl')) return [];
    return tools.includes('etcdctl') && etcdctlRestores(version) ? [] : [{ ...host, version }];
  });
}

export function keepersOf(survey: Survey): Keeper[] {
  const supplied = membersWithoutRestorer(survey).filter(({ name }) => !survey.restorerErrors?.has(name));
  const keepers = new Map<string, Keeper>();
  for (const { name, address, role } of survey.nodes) {
    if (role === 'control-plane') keepers.set(name, { name, address });
  }
  for (const { name, address, member } of memberHostsOf(survey)) {
    const restorer = supplied.find((host) => host.name === name)?.version;
    keepers.set(name, { name, address, memberId: member.id, ...(restorer && { restorer }) });
  }
  return [...keepers.values()];
}

/** A restore puts files back, which a control plane in containers or in a machine image does not run from. */
export function isRestorable({ nodes }: Survey): boolean {
  const installers = nodes.map(({ role, host }) => role === 'control-plane' && host?.facts.layout.installer);
  return !installers.includes('container') && !installers.includes('image');
}
