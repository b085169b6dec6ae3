import { randomUUID } from 'node:crypto';
import type { Issued } from '../domain/certificates/certificate.ts';
import type { Leaf } from '../domain/certificates/pki.ts';
import type { Role } from '../domain/facts/cluster.ts';

const FIRST_CA = 'ca';
export const CA_PATH = '/etc/kubernetes/pki/ca.crt';
export const SERVING = '/etc/kubernetes/pki/apiserver.crt';
export const KUBELET_CONF = '/etc/kubernetes/kubelet.conf';

const YEAR_MS = 365 * 86_400_000;

interface Files {
  leaves: Leaf[];
  /** The ids of the CAs. */
  trusts: string[];
}

/** One simulated machine's certificates. */
export interface Certificates extends Files {
  hasKey: boolean;
  isRefused?: boolean;
  rotation?: { old: string; new: string; isTrusted?: boolean };
  drafts: Record<string, { leaves: Record<string, Leaf>; trusts?: string[]; before?: Files }>;
}

export function issuedNow(subject: string): Issued {
  const validFromMs = Date.now();
  return {
    subject,
    fingerprint: randomUUID(),
    isCa: false,
    isSelfSigned: false,
    validFromMs,
    validToMs: validFromMs + YEAR_MS,
  };
}

export function firstCertificates(node: string, role: Role): Certificates {
  const leaf = (path: string, name: string, usage: string): Leaf => ({
    ...issuedNow(`CN=${name}`),
    path,
    issuer: FIRST_CA,
    chain: '',
    days: 365,
    profile: { subject: [['CN', name]], altNames: [], usages: [usage], key: { type: 'rsa', bits: 2048 } },
    isRotated: path === KUBELET_CONF,
  });
  const leaves = [leaf(KUBELET_CONF, `system:node:${node}`, '1.3.6.1.5.5.7.3.2')];
  if (role === 'control-plane') leaves.push(leaf(SERVING, 'kube-apiserver', '1.3.6.1.5.5.7.3.1'));
  return { leaves, trusts: [FIRST_CA], hasKey: true, drafts: {} };
}
