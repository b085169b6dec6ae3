// The proxy is the only way that belay, Temporal's `temporal` program and browsers take to a server with no login
// of its own. It admits the owner alone, seals what they store, and gives a worker only what the owner sealed.
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { messageOf } from '../../domain/errors.ts';
import { waitFor } from '../local/wait.ts';
import { FirstUses } from './first-uses.ts';
import { grpcPort } from './grpc.ts';
import { HistoryCheck } from './history.ts';
import { type Keys, readKeys, writeKeys } from './keys.ts';
import { readLogin } from './login.ts';
import { Opener } from './opener.ts';
import { Relay } from './relay.ts';
import { Sealer } from './seal.ts';
import { unsealedPayloads } from './unsealed.ts';
import { Upstream } from './upstream.ts';
import { webUiPort } from './web-ui.ts';

const FIRST_ANSWER_TIMEOUT_MS = 50_000;

/** What to do with each connection to the proxy's two ports. */
export interface Proxy {
  grpc: (socket: Socket) => void;
  webUi: (socket: Socket) => void;
}

/** The folder holds the login and the keys. */
export async function createProxy(folder: string, server: { address: string; ui: string }): Promise<Proxy> {
  const upstream = new Upstream(server.address);
  const keys = await completeKeys(folder, upstream);
  const login = readLogin(folder);
  const opener = new Opener(new Sealer(Buffer.from(keys.sealingKey, 'base64')), keys);
  const relay = new Relay(
    upstream,
    opener,
    new HistoryCheck(opener, new FirstUses(join(folder, 'first-uses'))),
  );
  return { grpc: grpcPort(login, relay), webUi: webUiPort({ login, relay, opener, upstreamUi: server.ui }) };
}

async function completeKeys(folder: string, upstream: Upstream): Promise<Keys> {
  const keys = readKeys(folder);
  if (keys.unsealed || keys.sealedSinceMs === 0) return keys;

  let failure: unknown;
  keys.unsealed = await waitFor(FIRST_ANSWER_TIMEOUT_MS, () =>
    unsealedPayloads(upstream, keys.sealedSinceMs).catch((error: unknown) => void (failure = error)),
  );
  if (!keys.unsealed) throw new Error(`cannot read the open workflows: ${messageOf(failure)}`);
  writeKeys(folder, keys);
  return keys;
}
