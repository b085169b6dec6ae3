import { X509Certificate } from 'node:crypto';
import { dirname, resolve } from 'node:path';
import { createSecureContext } from 'node:tls';

import { causeOfReadError, readSmallFile } from '../../../files/read.ts';
import { decodeText } from '../../../files/text.ts';
import { badKubeconfig, type Entry, MAX_MIB } from './file.ts';
import type { ClientCertificate } from './target.ts';

/** A kubeconfig gives PEM either in base64 under `FIELD-data`, or as a path under `FIELD`. */
export function readPem<Field extends string>(
  entry: Entry,
  fields: Partial<Record<Field | `${NoInfer<Field>}-data`, string>>,
  field: Field,
): string | undefined {
  const [data, file] = [fields[`${field}-data`], fields[field]];
  if (data !== undefined) return Buffer.from(data, 'base64').toString();
  if (file === undefined) return undefined;
  try {
    return decodeText(readSmallFile(resolve(dirname(entry.path), file), MAX_MIB));
  } catch (error) {
    // The error leaves out the path, since people paste the key itself into this field.
    throw badKubeconfig(entry.path, `cannot read the file that ${field} names: ${causeOfReadError(error)}`);
  }
}

export function isCertificate(pem: string): boolean {
  try {
    new X509Certificate(pem);
    return true;
  } catch {
    return false;
  }
}

export function isMatchingPair(certificate: Partial<ClientCertificate>): certificate is ClientCertificate {
  try {
    createSecureContext(certificate);
    return Boolean(certificate.cert && certificate.key);
  } catch {
    return false;
  }
}
