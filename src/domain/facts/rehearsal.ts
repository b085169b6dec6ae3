/** What came of trying the new version on real nodes. */
import type { BelayError } from '../errors.ts';
import type { Rejection, Trial } from './host-conditions.ts';

export interface Rehearsal {
  /** By node. */
  verdicts: Map<string, Verdict[]>;
  failures: RehearsalFailure[];
  unpullable: { node: string; image: string; said: string; version: string }[];
  /** The image that each hop's kubeadm will give a stacked etcd, by that kubeadm's version. */
  etcdImages?: Map<string, string>;
}

/** Something that failed on a node: for good if `isVerdict`, and otherwise it was only not checked. */
export interface RehearsalFailure {
  node: string;
  what: string;
  error: BelayError;
  isVerdict?: boolean;
}

export interface Verdict {
  trial: Trial;
  rejections: Rejection[];
  /** Of the hop that it was tried for, if that may be another than the visit's own. */
  version?: string;
}
