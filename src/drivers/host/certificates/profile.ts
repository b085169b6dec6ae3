/** Turns a certificate into what OpenSSL needs to make another like it, and checks that the result is alike. */
import { createPublicKey, type X509Certificate } from 'node:crypto';
import type { Profile } from '../../../domain/certificates/pki.ts';
import type { Signed } from '../../../domain/drivers/pki.ts';
import { listSome } from '../../../domain/format.ts';
import { certificatesIn, issuerOf } from '../../pem.ts';

/** These go into OpenSSL's configuration, where other characters have a meaning. */
const ALT_NAME = /^(DNS|IP|URI|email):[\w.:*@/-]+$/;
const CLOCK_MARGIN_MS = 5000;

/** Undefined for a certificate with a kind of key or name that belay does not make. */
export function profileOf(certificate: X509Certificate): Profile | undefined {
  const key = keyOf(certificate);
  const names = certificate.toLegacyObject().subject as unknown as
    Record<string, string | string[]> | undefined;
  const subject = Object.entries(names ?? {}).flatMap(([attribute, values]) =>
    [values].flat().map((value): [string, string] => [attribute, value]),
  );
  const altNames = certificate.subjectAltName?.replaceAll('IP Address:', 'IP:').split(', ') ?? [];
  // Node calls the extended key usages so, and gives undefined for none, whatever its types say.
  const usages = (certificate.keyUsage as string[] | undefined) ?? [];
  const isPlain = subject.length > 0 && altNames.every((name) => ALT_NAME.test(name));
  return key && isPlain ? { subject, altNames, usages, key } : undefined;
}

export function keyOf({ publicKey }: X509Certificate): Profile['key'] | undefined {
  const { modulusLength: bits, namedCurve: curve } = publicKey.asymmetricKeyDetails ?? {};
  if (publicKey.asymmetricKeyType === 'rsa' && bits) return { type: 'rsa', bits };
  return curve ? { type: 'ec', curve } : undefined;
}

/** The values of `openssl genpkey -algorithm` and `-pkeyopt`. */
export function keyOptions(key: Profile['key']): [string, string] {
  return key.type === 'rsa'
    ? ['RSA', `rsa_keygen_bits:${key.bits}`]
    : ['EC', `ec_paramgen_curve:${key.curve}`];
}

export function subjectOption({ subject }: Profile): string {
  return subject.map(([attribute, value]) => `/${attribute}=${value.replace(/[\\/+]/g, '\\$&')}`).join('');
}

export function extensionsOf({ altNames, usages, key }: Profile): string {
  return [
    'basicConstraints = critical, CA:FALSE',
    `keyUsage = critical, digitalSignature${key.type === 'rsa' ? ', keyEncipherment' : ''}`,
    ...(usages.length > 0 ? [`extendedKeyUsage = ${usages.join(', ')}`] : []),
    ...(altNames.length > 0 ? [`subjectAltName = ${altNames.join(', ')}`] : []),
  ].join('\n');
}

/** Why a signed certificate cannot replace one with this profile, if it cannot. */
export function flawIn(
  { request, certificate, authority }: Signed,
  wanted: Profile,
  nowMs: number,
): string | undefined {
  const chain = certificatesIn(certificate);
  const [leaf] = chain;
  if (!leaf) return 'it is no certificate in PEM';
  if (!leaf.publicKey.equals(createPublicKey(request.publicKey))) return 'it answers another request';
  if (!issuerOf(chain, certificatesIn(authority.pem))) return `${authority.subject} has not signed it`;
  if (Date.parse(leaf.validTo) <= nowMs) return 'it has expired';
  if (Date.parse(leaf.validFrom) > nowMs + CLOCK_MARGIN_MS) return `it is valid only from ${leaf.validFrom}`;
  const own = profileOf(leaf);
  // Kubernetes takes the user and the groups from these two.
  const identityOf = ({ subject }: Profile): string =>
    subject
      .flatMap(([attribute, value]) => (['CN', 'O'].includes(attribute) ? `${attribute}=${value}` : []))
      .sort()
      .join(', ');
  if (!own || identityOf(own) !== identityOf(wanted)) return `its subject is not ${identityOf(wanted)}`;
  const lacking = [
    ...wanted.altNames.filter((name) => !own.altNames.includes(name)),
    ...wanted.usages.flatMap((usage) =>
      own.usages.includes(usage) ? [] : `the extended key usage ${usage}`,
    ),
  ];
  return lacking.length > 0 ? `it lacks ${listSome(lacking)}` : undefined;
}
