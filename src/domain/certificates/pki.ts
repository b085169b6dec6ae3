/** A machine's certificates, with all that it takes to issue them again. Nothing here is secret. */
import { validityOf, type Issued, type Served } from './certificate.ts';

export interface Authority extends Issued {
  /** A digest of its public key, which a cross-signed certificate shares. */
  id: string;
  path: string;
  pem: string;
  /** The machine has its key. */
  hasKey: boolean;
}

/** What a new certificate takes over from the one that it replaces. */
export interface Profile {
  subject: [attribute: string, value: string][];
  /** As `DNS:name` or `IP:address`. */
  altNames: string[];
  /** The extended key usages, as object ids. */
  usages: string[];
  key: { type: 'rsa'; bits: number } | { type: 'ec'; curve: string };
}

/** A server's or a client's certificate, in a PEM file or in a kubeconfig. */
export interface Leaf extends Issued {
  path: string;
  /** The id of the CA that has signed it, if the machine trusts that CA. */
  issuer?: string;
  /** What follows it in its file, as PEM, if that CA has signed it directly. */
  chain: string;
  /** Undefined if belay cannot make its like, or does not find its key. */
  profile?: Profile;
  /** How long its replacement is to last. */
  days: number;
  /** The kubelet replaces it by itself. */
  isRotated: boolean;
}

/** A PEM file or a kubeconfig that lists the CAs to trust. */
export interface Bundle {
  path: string;
  authorities: Authority[];
}

export const SIDES = ['old', 'new'] as const;

export type Side = (typeof SIDES)[number];

/** The two CAs of a rotation, which each control-plane node keeps until it has ended. */
export interface Rotation extends Record<Side, Authority & { crossSigned: string }> {
  /** All nodes and pods have come to trust both. */
  isTrusted: boolean;
}

export interface HostPki {
  /** By the host's clock. */
  nowMs: number;
  leaves: Leaf[];
  bundles: Bundle[];
  served: Served[];
  /** The kubeconfigs that have a client certificate. */
  kubeconfigs: string[];
  hasControlPlane: boolean;
  /** The CAs that its etcd member trusts. */
  etcdAuthorities: string[];
  /** The file of the cluster's CA, if the controller manager signs with that CA alone and in the usual way. */
  clusterCa?: string;
  rotation?: Rotation;
  /** The operation whose jobs it accepts, if one has not cleaned up. */
  owner?: string;
  /** Why belay can change no certificate here. */
  obstacle?: string;
}

const DAY_MS = 86_400_000;
const SERVER_AUTH = '1.3.6.1.5.5.7.3.1';
const NODE_USER = 'system:node:';

/** Takes no machine's word for its role, which decides what may be signed for it, and whether it gets the CA's key. */
export function withinRoles(pki: HostPki, roles: { controlPlane: boolean; etcd: boolean }): HostPki {
  if (roles.controlPlane) return pki;
  const etcdAuthorities = roles.etcd ? pki.etcdAuthorities : [];
  return { ...pki, hasControlPlane: false, clusterCa: undefined, rotation: undefined, etcdAuthorities };
}

export function authoritiesOf({ bundles, rotation }: HostPki): Authority[] {
  const ofRotation = rotation ? SIDES.map((side) => rotation[side]) : [];
  return [...ofRotation, ...bundles.flatMap(({ authorities }) => authorities)];
}

function attributeOf({ profile }: Leaf, attribute: string): string[] {
  return (profile?.subject ?? []).flatMap(([name, value]) => (name === attribute ? value : []));
}

/** Set for a kubelet's certificate. */
export function nodeNameIn(leaf: Leaf): string | undefined {
  const [user = ''] = attributeOf(leaf, 'CN');
  return user.startsWith(NODE_USER) ? user.slice(NODE_USER.length) : undefined;
}

/** A certificate is public, so a worker node could show anyone's. It gets only its own issued again. */
export function mayBeIssued(leaf: Leaf, pki: HostPki, node: string): boolean {
  if (!leaf.profile || leaf.issuer === undefined) return false;
  return pki.hasControlPlane || nodeNameIn(leaf) === node || isOfEtcd(leaf, pki);
}

export function isOfEtcd({ issuer = '' }: Leaf, { etcdAuthorities }: HostPki): boolean {
  return etcdAuthorities.includes(issuer);
}

export function isForServer({ profile }: Leaf): boolean {
  return profile?.usages.includes(SERVER_AUTH) ?? false;
}

export function hasExpired({ validToMs }: Issued, { nowMs }: HostPki): boolean {
  return validToMs <= nowMs;
}

/** All that the kubelet does not rotate, and those that it has failed to. */
export function leavesToRenew(pki: HostPki, node: string): Leaf[] {
  return pki.leaves.filter(
    (leaf) =>
      mayBeIssued(leaf, pki, node) && (!leaf.isRotated || validityOf(leaf, pki.nowMs, true) !== 'valid'),
  );
}

/** A certificate keeps the length of its life, unless it would be due for renewal at once. */
export function daysFor(leaf: Issued, issuer: Issued | undefined, nowMs: number): number {
  // kubeadm lets a certificate begin with its CA, however late it is issued.
  const isBackdated = leaf.validFromMs === issuer?.validFromMs;
  const days = Math.round((leaf.validToMs - (isBackdated ? nowMs : leaf.validFromMs)) / DAY_MS);
  return days > (isBackdated ? 365 : 30) ? days : 365;
}
