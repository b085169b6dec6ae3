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
