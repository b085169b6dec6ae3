import { z } from 'zod';

import { BelayError } from '../../../domain/errors.ts';
import { parseYaml } from '../../../files/yaml.ts';
import { KUBECONFIG_YAML, nameSchema } from './file.ts';
import { isCertificate, isMatchingPair } from './pem.ts';
import type { ClientCertificate } from './target.ts';

export interface Administrator extends ClientCertificate {
  clusterName: string;
  ca: string;
}

const pem = z.string().transform((base64) => Buffer.from(base64, 'base64').toString());
const cluster = z.object({ name: nameSchema, cluster: z.object({ 'certificate-authority-data': pem }) });
const user = z.object({ user: z.object({ 'client-certificate-data': pem, 'client-key-data': pem }) });

/** Inline certificates and nothing else: a file from a node must not make this machine read a path or run a plugin. */
const adminSchema = z
  .object({ clusters: z.tuple([cluster], z.unknown()), users: z.tuple([user], z.unknown()) })
  .transform(({ clusters: [{ name, cluster }], users: [{ user }] }) => ({
    clusterName: name,
    ca: cluster['certificate-authority-data'],
    cert: user['client-certificate-data'],
    key: user['client-key-data'],
  }))
  .refine(({ ca, cert, key }) => isCertificate(ca) && isMatchingPair({ cert, key }));

/** Reads a control-plane machine's admin.conf. */
export function administratorIn(kubeconfig: string): Administrator {
  try {
    return adminSchema.parse(parseYaml(kubeconfig, KUBECONFIG_YAML));
  } catch {
    throw new BelayError('denied', 'its admin.conf does not hold a CA, a certificate and its key inline', {
      id: 'api-denied',
      remedy: 'Pass --kubeconfig as well.',
    });
  }
}
