import type { X509Certificate } from 'node:crypto';
import type { Issued } from '../../../domain/certificates/certificate.ts';
import { certificatesIn } from '../../pem.ts';

/** A kubelet or an API server that has no certificate signs its own, with a CA of this name that it then forgets. */
const THROWAWAY_CA = /^CN=.*-ca@\d+$/;

export function issuedOf(certificate: X509Certificate): Issued {
  const { issuer, fingerprint256, ca, validFrom, validTo } = certificate;
  // Node gives undefined for an empty subject, whatever its types say.
  const subject = (certificate.subject as string | undefined) ?? '';
  return {
    subject: subject.replaceAll('\n', ', '),
    fingerprint: fingerprint256,
    isCa: ca,
    isSelfSigned: issuer === subject || THROWAWAY_CA.test(issuer),
    validFromMs: Date.parse(validFrom),
    validToMs: Date.parse(validTo),
  };
}

/** Picks the certificate whose expiry counts: the first of a chain, or the last to expire in a CA bundle. */
export function issuedIn(pem: string): Issued | undefined {
  const all = certificatesIn(pem).map(issuedOf);
  return (all[0]?.isCa ? all.sort((a, b) => b.validToMs - a.validToMs) : all)[0];
}
