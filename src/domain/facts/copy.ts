/** What an upgrade did to a copy of the control plane. */
import type { AddonUpgrade } from '../addons/upgrade.ts';
import { asEvidence } from '../diagnosis/evidence.ts';
import { BelayError } from '../errors.ts';
import type { Config } from './flags-and-config.ts';

export interface CopyRehearsal {
  node: string;
  /** The hops that were tried, in order. Only the last can have a failure. */
  hops: HopOnCopy[];
  addons?: AddonOnCopy[];
  /** Why the rest was not tried. */
  notRun?: BelayError;
}

/** An addon's upgrade, tried on the version of Kubernetes that it will meet. */
export interface AddonOnCopy {
  upgrade: AddonUpgrade;
  kubernetes: string;
  /** An error says why it was not tried. */
  refusals: string[] | BelayError;
}

export interface HopOnCopy {
  version: string;
  /** The addons were upgraded by a merge, so what changed in them was no edit of the site's. */
  keepsEdits?: boolean;
  failure?: ProgramFailure;
  /** What the upgrade tool refused when it had a worker node's files. */
  refusals?: (ProgramFailure & { node: string })[];
  unreadable: UnreadableKind[];
  changes: ObjectChange[];
}

/** A program that refused the upgrade, or did not come up. */
export interface ProgramFailure {
  program: string;
  /** Such as `exits with status 1`. */
  what: string;
  seen: string[];
  /** Set if all that is wrong is that it was not up after this long. */
  waitedMs?: number;
}

export interface UnreadableKind {
  /** Such as `secrets` or `widgets.example.com`. */
  resource: string;
  /** `outside` needs something that the copy is cut off from, such as a conversion webhook or a KMS plugin. */
  why: 'error' | 'outside' | 'not-served';
  said: string;
}

/** An object has no `before` if it was created, and no `after` if it was deleted. Never a Secret. */
export interface ObjectChange {
  kind: string;
  namespace?: string;
  name: string;
  before?: Config;
  after?: Config;
}

/** What fails on the copy before any change says nothing about the upgrade. */
export function failsToday({ program, what, seen }: ProgramFailure): BelayError {
  return new BelayError('undecided', `today's ${program} ${what} on the copy`, {
    seen,
    remedy: `check that ${program} would survive a restart with the files that it has now`,
  });
}

/** What etcdctl says if its files or etcd's certificate are at fault. A timeout alone shows nothing. */
const ETCDCTL_REFUSED = /(?:x509|tls): [^"\\]*|open \S+: no such file or directory/;

/** etcdctl has not reached the real etcd. The upgrade's own snapshot and kubeadm use the same files and address. */
export function snapshotError(log: string[]): BelayError {
  const refusal = ETCDCTL_REFUSED.exec(log.join('\n'))?.[0];
  const message = "etcdctl cannot reach the node's etcd for a snapshot";
  if (refusal === undefined)
    return new BelayError('undecided', message, { seen: log.slice(-1).map(asEvidence) });
  return new BelayError('blocked', message, {
    id: 'rehearsal-fails',
    seen: [asEvidence(refusal)],
    remedy:
      'move the faulty certificate and its key away, and have kubeadm make them anew: kubeadm init phase certs etcd-server, or etcd-healthcheck-client',
  });
}

/** A new version may need several times as long as today's, as when it migrates the data. */
const MAX_SLOWER = 4;

/** The copy has little CPU, so a late start shows a fault only if today's version is far quicker there. */
export function requireFairWait({ program, what, seen, waitedMs }: ProgramFailure, todayMs: number): void {
  if (waitedMs === undefined || waitedMs >= MAX_SLOWER * todayMs) return;
  const message = `${program} ${what} on the copy, where today's is slow too`;
  throw new BelayError('undecided', message, { seen, remedy: 'plan again when the node is less busy' });
}
