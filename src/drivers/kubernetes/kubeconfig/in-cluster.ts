import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';

import type { Target } from './target.ts';

const CA_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/ca.crt';
const TOKEN_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/token';

/** The cluster that this process runs in, if it is a pod with a service account. */
export function inClusterTarget(): Target | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port || !existsSync(CA_FILE) || !existsSync(TOKEN_FILE)) return undefined;
  return {
    context: 'in-cluster',
    clusterName: 'in-cluster',
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    ca: readFileSync(CA_FILE, 'utf8'),
    skipTlsVerify: false,
    user: { tokenFile: TOKEN_FILE },
  };
}
