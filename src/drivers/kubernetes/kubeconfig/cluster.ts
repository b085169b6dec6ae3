import { z } from 'zod';

import { badKubeconfig, type Entry, fieldsOf } from './file.ts';
import { isCertificate, readPem } from './pem.ts';
import { inBase64, type SoleContext } from './sole-context.ts';
import type { Target } from './target.ts';

export interface Endpoint extends Omit<Target, 'context' | 'user' | 'sole'> {
  /** The cluster entry's configuration for an exec plugin. */
  pluginConfig?: unknown;
}

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

const clusterSchema = z.object({
  server: z.url({ protocol: /^https?$/ }),
  'certificate-authority': z.string().optional(),
  'certificate-authority-data': z.string().optional(),
  'tls-server-name': z.string().optional(),
  'insecure-skip-tls-verify': z.union([z.boolean(), z.stringbool()]).default(false),
  'proxy-url': z.url({ protocol: /^(https?|socks5)$/ }).optional(),
  extensions: z.array(z.object({ name: z.string(), extension: z.unknown().optional() })).default([]),
});

/** The entry with no relative path, for a kubeconfig in another folder. */
export function portableCluster(entry: Entry, { ca }: Endpoint): SoleContext['cluster'] {
  return {
    ...fieldsOf(entry, clusterSchema),
    'certificate-authority': undefined,
    'certificate-authority-data': inBase64(ca),
  };
}

export function endpointOf(entry: Entry): Endpoint {
  const fields = fieldsOf(entry, clusterSchema);
  const { origin, pathname } = new URL(fields.server);
  const skipTlsVerify = fields['insecure-skip-tls-verify'];

  const ca = readPem(entry, fields, 'certificate-authority');
  if (ca !== undefined && !isCertificate(ca)) {
    throw badKubeconfig(entry.path, 'its certificate authority is not a PEM certificate');
  }
  if (ca !== undefined && skipTlsVerify) {
    const cause = 'the cluster has both a certificate authority and insecure-skip-tls-verify';
    throw badKubeconfig(entry.path, cause, 'Remove insecure-skip-tls-verify.');
  }

  return {
    clusterName: entry.name,
    server: `${origin}${pathname}`.replace(/(?<!\/)\/+$/, ''),
    ca,
    tlsServerName: fields['tls-server-name'],
    skipTlsVerify,
    // As in kubectl, a SOCKS proxy resolves the server's name: it is often known on the far side only.
    proxyUrl: fields['proxy-url']?.replace(/^socks5:/, 'socks5h:'),
    pluginConfig: fields.extensions.find(({ name }) => name === EXEC_EXTENSION)?.extension,
  };
}
