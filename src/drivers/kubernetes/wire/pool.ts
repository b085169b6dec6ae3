import { Agent } from 'node:http';
import type { RequestOptions } from 'node:https';

import { KubeConfig } from '@kubernetes/client-node';

import type { ClientCertificate, Target } from '../kubeconfig/target.ts';

// Below the 50 s and 60 s after which common load balancers drop an idle connection.
export const IDLE_TIMEOUT_MS = 30_000;

/** Where requests get their connections. */
export interface Agents {
  agentFor(certificate: ClientCertificate | undefined): Promise<Agent>;
  /** A request through this agent failed, and another API server might do better. */
  distrust?(agent: Agent): void;
  close(): void;
}

/** One keep-alive agent for all requests. client-node alone makes a new TLS connection for each. */
export class Pool implements Agents {
  #current: { cert: string | undefined; agent: Promise<Agent> } | undefined;

  constructor(private readonly target: Target) {}

  /** A connection keeps the certificate that it was opened with, so a new certificate needs a new agent. */
  agentFor(certificate: ClientCertificate | undefined): Promise<Agent> {
    if (!this.#current || this.#current.cert !== certificate?.cert) {
      void this.#current?.agent.then(retire);
      this.#current = { cert: certificate?.cert, agent: createAgent(this.target, certificate) };
    }
    return this.#current.agent;
  }

  close(): void {
    void this.#current?.agent.then((agent) => agent.destroy());
  }
}

export function dropIdleSockets(agent: Agent): void {
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}

/** Lets its requests finish, and keeps none of their connections. */
export function retire(agent: Agent): void {
  agent.maxFreeSockets = 0;
  dropIdleSockets(agent);
}

/** client-node chooses the class: direct, or through an HTTP or SOCKS proxy. */
async function createAgent(target: Target, certificate: ClientCertificate | undefined): Promise<Agent> {
  const { clusterName, server, proxyUrl } = target;
  const config = new KubeConfig();
  // It allows plain HTTP only under this flag.
  const skipTLSVerify = target.skipTlsVerify || server.startsWith('http:');
  config.loadFromClusterAndUser({ name: clusterName, server, proxyUrl, skipTLSVerify }, { name: 'belay' });

  const options: RequestOptions = {
    ...certificate,
    ca: target.ca,
    servername: target.tlsServerName,
    // Set explicitly, so that NODE_TLS_REJECT_UNAUTHORIZED cannot switch verification off.
    rejectUnauthorized: !target.skipTlsVerify,
    timeout: IDLE_TIMEOUT_MS,
  };
  await config.applyToHTTPSOptions(options);
  if (!(options.agent instanceof Agent)) throw new Error('client-node made no agent');
  return Object.assign(options.agent, { keepAlive: true });
}
