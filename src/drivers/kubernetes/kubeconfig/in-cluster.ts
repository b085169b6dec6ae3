import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';

import type { Target } from './target.ts';

export const IN_CLUSTER = 'in-cluster';

const CA_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/ca.crt';
const TOKEN_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/token';

/** The cluster that this process runs in, if it is a pod with a service account. */
export function inClusterTarget(): Target | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port || !existsSync(CA_FILE) || !existsSync(TOKEN_FILE)) return undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    context: IN_CLUSTER,
    clusterName: IN_CLUSTER,
    server,
    ca: readFileSync(CA_FILE, 'utf8'),
    skipTlsVerify: false,
    user: { tokenFile: TOKEN_FILE },
    sole: {
      name: IN_CLUSTER,
      cluster: { server, 'certificate-authority': CA_FILE },
      user: { tokenFile: TOKEN_FILE },
    },
  };
}
