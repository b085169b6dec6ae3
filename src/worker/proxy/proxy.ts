// The proxy is how belay, the `temporal` CLI and browsers reach a server that has no login of its own. It admits only
// the owner, seals what the owner stores, and gives a Temporal worker only what the owner sealed.
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Server } from '@grpc/grpc-js';
import { waitFor } from '../local/wait.ts';
import { FirstUses } from './first-uses.ts';
import { grpcPort } from './grpc.ts';
import { HistoryCheck } from './history.ts';
import { readKeys, writeKeys } from './keys.ts';
import { readLogin } from './login.ts';
import { Opener } from './opener.ts';
import { Relay } from './relay.ts';
import { Sealer } from './seal.ts';
import { listUnsealed } from './unsealed.ts';
import { Upstream, methodOf } from './upstream.ts';
import { webUiPort } from './web-ui.ts';

const FIRST_ANSWER_TIMEOUT_MS = 15_000;

/** What to do with each connection to the proxy's two ports. */
export interface Proxy {
  grpc: (socket: Socket) => void;
  webUi: (socket: Socket) => void;
}

interface ProxyOptions {
  /** The descriptors from openSocketTables in peers.ts. */
  socketTables?: number[];
  /** For gRPC calls that the proxy answers itself. */
  addMethods?: (server: Server) => void;
}

/** The folder holds the login and the keys. */
export async function createProxy(
  folder: string,
  server: { address: string; ui: string },
  { socketTables = [], addMethods }: ProxyOptions = {},
): Promise<Proxy> {
  const upstream = new Upstream(server.address);
  const keys = readKeys(folder);
  if (!keys.unsealed) {
    const ask = (): Promise<object | undefined> =>
      upstream
        .call(methodOf('ListWorkflowExecutions'), { namespace: 'default', pageSize: 1 })
        .catch(() => undefined);
    await waitFor(FIRST_ANSWER_TIMEOUT_MS, ask);
    keys.unsealed = await listUnsealed(upstream);
    writeKeys(folder, keys);
  }

  const login = readLogin(folder);
  const opener = new Opener(new Sealer(Buffer.from(keys.sealingKey, 'base64')), keys.unsealed);
  const relay = new Relay(
    upstream,
    opener,
    new HistoryCheck(opener, new FirstUses(join(folder, 'first-uses'))),
  );
  return {
    grpc: grpcPort(login, relay, addMethods),
    webUi: webUiPort({ login, relay, opener, upstreamUi: server.ui, socketTables }),
  };
}
