import { z } from 'zod';
import type { Gateway } from '../gateway.ts';
import type { Shell, Tunnel } from '../shell.ts';
import { Remote } from './remote.ts';
import { decoded } from './shapes.ts';
import { probeUrl } from './static-pods/static-pods.ts';

/** The time for the test command to answer, counted from the end of the SSH login. */
const LOGIN_PROOF_TIMEOUT_MS = 30_000;

const API_ACCESS = z.object({ kubeconfig: decoded, manifest: decoded });

export function gatewayOver(name: string, node: Shell & Tunnel): Gateway {
  return {
    name,
    connect: (host, port, signal) => node.connect(host, port, signal),
    logIn: (signal) => node.run(['true'], { signal, idleTimeoutMs: LOGIN_PROOF_TIMEOUT_MS }),
    async readApiAccess(signal) {
      const remote = new Remote(node, signal);
      const { kubeconfig, manifest } = await remote.ask(['read_api_access'], API_ACCESS);
      const { hostname, port } = new URL(probeUrl('kube-apiserver', manifest));
      return { kubeconfig, host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || 443) };
    },
  };
}
