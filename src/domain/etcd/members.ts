import type { NodeRef } from '../facts/cluster.ts';
import type { Problem } from '../proof/problem.ts';

/** As it answered just now. */
export interface EtcdMember {
  /** Empty where no member could be asked for the list, and this stands for an address that was tried. */
  id: string;
  name: string;
  endpoint: string;
  peerUrls: string[];
  /** It served a linearizable read, and raises no alarm. */
  healthy: boolean;
  isLeader: boolean;
  /** Whether it runs on the host that was asked. */
  isOwn: boolean;
  /** Both are undefined where it gave no answer. */
  version?: string;
  revision?: number;
  sizeBytes?: number;
  /** In etcd's words, such as `memberID:1 alarm:NOSPACE`. */
  errors?: string[];
}

/** A member that systemd runs. */
export interface EtcdService {
  /** Changes with every start. Undefined while it does not run. */
  instance?: string;
  /** False where the unit runs a script, such as one around `docker run`, or a package's file. */
  isPlainBinary: boolean;
  servesV2: boolean;
  /** The names of its `--experimental-` flags and `ETCD_EXPERIMENTAL_` variables. */
  experimental?: string[];
  /** Kubespray's second member, for Events, which runs from the same file. */
  hasEventsMember: boolean;
}

export const ETCD_TOOLS = ['etcdctl', 'etcdutl'] as const;

export type EtcdTool = (typeof ETCD_TOOLS)[number];

export interface EtcdChange {
  from: string;
  to: string;
  memberId: string;
  /** Where the member is a container. */
  image?: string;
}

/** A control-plane or etcd host. All of them keep their files when the etcd snapshot is taken. */
export interface BackupHost extends NodeRef {
  memberId?: string;
  /** The release of etcd from which its origin gets a program that restores, as its member has none. */
  restorer?: string;
}

export function membersProblem(members: EtcdMember[]): Problem | undefined {
  const unwell = members.filter(({ healthy }) => !healthy).map(({ endpoint }) => endpoint);
  if (unwell.length === 0) return undefined;
  return {
    message: `etcd is not healthy at ${unwell.sort().join(', ')}`,
    remedy: 'repair every member first: restarting one more could cost the quorum',
  };
}

/** An alarm makes every member unhealthy, and leaves the leader in place. */
export function hasQuorum(members: EtcdMember[]): boolean {
  return members.some(({ healthy, isLeader }) => healthy || isLeader);
}

/**
 * Why the host that was asked may not be disrupted. An upgrade needs all other members, and a recovery a majority.
 * Its own member is not judged: one that gives us no answer may still be voting.
 */
export function quorumProblem(members: EtcdMember[], isRecovering: boolean): Problem | undefined {
  // Nobody has listed the members, so nothing is known of the others.
  if (members.some(({ id }) => id === '')) return membersProblem(members);
  const others = members.filter(({ isOwn }) => !isOwn);
  if (!isRecovering) return membersProblem(others);
  const hasNoMember = others.length === members.length;
  if (hasNoMember || others.filter(votes).length > members.length / 2) return undefined;
  return membersProblem(others.filter((member) => !votes(member)));
}

/** An alarm stops writes, and no vote. */
function votes({ healthy, errors = [] }: EtcdMember): boolean {
  return healthy || (errors.length > 0 && errors.every((error) => error.includes('alarm:')));
}

/** Only the host's own member is judged. Another that is unwell is no reason to take this one back. */
export function ownMemberProblem(members: EtcdMember[], version: string | undefined): Problem | undefined {
  const own = members.find(({ isOwn }) => isOwn);
  if (own?.version === undefined) return { message: 'its etcd member gives no answer' };
  if (version !== undefined && own.version !== version) {
    return { message: `the running etcd is ${own.version}, not ${version}` };
  }
  return own.healthy ? undefined : { message: 'its etcd member fails its health check' };
}
