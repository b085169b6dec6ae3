import { generateKeyPairSync } from 'node:crypto';
import { z } from 'zod';
import { BelayError } from '../../domain/errors.ts';
import type { ApiAccess, Gateway } from '../gateway.ts';
import type { Shell, Tunnel } from '../shell.ts';
import { readAdminCredentials } from './admin-conf.ts';
import { Remote } from './remote.ts';
import { decoded, text } from './shapes.ts';
import { probeUrl } from './static-pods/static-pods.ts';

/** The time for the test command to answer, counted from the end of the SSH login. */
const LOGIN_PROOF_TIMEOUT_MS = 30_000;

const API_ACCESS = z.object({ manifest: decoded, clusterName: text, ca: decoded, cert: decoded.optional() });

/** With `keysStayOnNodes`, a node that cannot sign a certificate is refused, and its admin.conf is not read. */
export function gatewayOver(name: string, node: Shell & Tunnel, keysStayOnNodes = false): Gateway {
  return {
    name,
    connect: (host, port, signal) => node.connect(host, port, signal),
    logIn: (signal) => node.run(['true'], { signal, idleTimeoutMs: LOGIN_PROOF_TIMEOUT_MS }),
    readApiAccess: (signal) => readApiAccess(new Remote(node, signal, { keysStayOnNodes })).catch(withRemedy),
  };
}

/** The key is made here and the node only signs it, so no private key travels in either direction. */
async function readApiAccess(remote: Remote): Promise<ApiAccess> {
  const { publicKey, privateKey } = generateKeyPairSync('ec', {
    namedCurve: 'P-256',
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  });
  const { manifest, cert, ...cluster } = await remote.ask(['read_api_access'], API_ACCESS, {
    input: publicKey,
  });
  const { hostname, port } = new URL(probeUrl('kube-apiserver', manifest));
  const server = { ...cluster, host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || 443) };
  return {
    ...server,
    ...(cert ? { cert, key: privateKey } : await readAdminCredentials(remote, cannotSign())),
  };
}

function cannotSign(): BelayError {
  return new BelayError(
    'denied',
    "it cannot sign a certificate for belay, as it lacks the CA's key or openssl",
    {
      id: 'kubeconfig-needed',
      remedy: 'Pass --kubeconfig as well. belay certs takes no private key from a node.',
    },
  );
}

/** A function that has failed has no remedy of its own. */
function withRemedy(error: unknown): never {
  if (!(error instanceof BelayError) || error.kind !== 'undecided') throw error;
  throw new BelayError(error.kind, error.message, {
    ...error.details,
    remedy: "Check that host's admin.conf, or pass --kubeconfig as well.",
  });
}
