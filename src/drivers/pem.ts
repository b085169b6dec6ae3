import { createHash, X509Certificate } from 'node:crypto';

/** Passes over a block that is damaged. */
export function certificatesIn(pem: string): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).flatMap((block) => {
    try {
      return new X509Certificate(block);
    } catch {
      return [];
    }
  });
}

export function keyIdOf({ publicKey }: X509Certificate): string {
  return createHash('sha256')
    .update(publicKey.export({ type: 'spki', format: 'der' }))
    .digest('hex');
}

export function hasSigned(authority: X509Certificate, certificate: X509Certificate): boolean {
  return certificate.issuer === authority.subject && certificate.verify(authority.publicKey);
}

/** The first of `authorities` that the chain leads to. */
export function issuerOf(
  chain: X509Certificate[],
  authorities: X509Certificate[],
): X509Certificate | undefined {
  const [first, next] = chain;
  if (!first) return undefined;
  const isLinked = next?.ca === true && hasSigned(next, first);
  return (
    authorities.find((authority) => hasSigned(authority, first)) ??
    (isLinked ? issuerOf(chain.slice(1), authorities) : undefined)
  );
}

/** `-----BEGIN` in base64, as a kubeconfig and a caBundle have it. */
const ENCODED_PEM = /LS0tLS1CRUdJT[\w+/=]+/g;

/** Whether these texts have the previous CA without the next, or a certificate that the previous one has signed. */
export function dependsOn(texts: string[], previousPem: string, nextPem: string): boolean {
  const decoded = texts
    .flatMap((text) => text.match(ENCODED_PEM) ?? [])
    .map((each) => Buffer.from(each, 'base64').toString());
  const held = [...texts, ...decoded].flatMap(certificatesIn);
  if (held.length === 0) return false;
  const [previous, next] = certificatesIn(previousPem + nextPem) as [X509Certificate, X509Certificate];
  const holds = (authority: X509Certificate): boolean =>
    held.some((each) => keyIdOf(each) === keyIdOf(authority));
  return (holds(previous) && !holds(next)) || held.some((each) => !each.ca && hasSigned(previous, each));
}
