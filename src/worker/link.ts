import type { Client } from '@temporalio/client';
import { embeddedEndpoint } from './embedded/endpoint.ts';
import { type ServerRecord, clientsFolder } from './embedded/layout.ts';
import { ensureServer } from './embedded/server.ts';
import { announce } from './local/presence.ts';
import { openClient, probe } from './temporal/connection.ts';
import { type Endpoint, configuredEndpoint } from './temporal/endpoint.ts';

/** A connection to a Temporal service that has just answered. An open link keeps an embedded server running. */
export interface TemporalLink {
  endpoint: Endpoint;
  client: Client;
  /** Only for the embedded server. */
  server?: ServerRecord;
  close(): Promise<void>;
}

export function openLink(): Promise<TemporalLink> {
  const configured = configuredEndpoint();
  return configured ? linkToConfigured(configured) : linkToEmbedded();
}

async function linkToConfigured(endpoint: Endpoint): Promise<TemporalLink> {
  await probe(endpoint);
  const client = openClient(endpoint);
  return { endpoint, client, close: () => client.connection.close() };
}

async function linkToEmbedded(): Promise<TemporalLink> {
  // Announce first, so the idle monitor cannot stop the server between ensureServer and its use.
  const withdraw = announce(clientsFolder());
  const server = await ensureServer().catch((error: unknown) => {
    withdraw();
    throw error;
  });
  const endpoint = embeddedEndpoint(server);
  const client = openClient(endpoint);
  return {
    endpoint,
    client,
    server,
    close() {
      withdraw();
      return client.connection.close();
    },
  };
}
