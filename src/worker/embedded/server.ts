import { readFileSync } from 'node:fs';
import proto from '@temporalio/proto';
import { BelayError } from '../../domain/errors.ts';
import { withLock } from '../local/lock.ts';
import { lastLinesOf } from '../local/log-file.ts';
import { endProcess, isRunning } from '../local/process.ts';
import { waitFor } from '../local/wait.ts';
import { openClient, probe } from '../temporal/connection.ts';
import { embeddedEndpoint } from '../temporal/endpoint.ts';
import { registerSearchAttributes } from '../temporal/search-attributes.ts';
import { killBackgroundWorkers } from './background.ts';
import { finishDatabase } from './database.ts';
import { serverIdleMs } from './idle.ts';
import { keepProgram, programForDatabase } from './kept-program.ts';
import { launchJanitor, launchServer } from './launch.ts';
import {
  type ServerRecord,
  serverBannerPath,
  serverLockFolder,
  serverLogPath,
  serverRecord,
} from './layout.ts';

const START_ATTEMPTS = 3;
const START_TIMEOUT_MS = 60_000;
const ANSWER_TIMEOUT_MS = 10_000;
const RETENTION = proto.google.protobuf.Duration.fromObject({ seconds: 90 * 24 * 3_600 });

/** The state folder's one server, started if need be, and ready for use. */
export async function ensureServer(): Promise<ServerRecord> {
  serverIdleMs(); // A bad value is refused here, where someone reads the error.
  // Ahead of the lock, which others would not wait for as long as an install can take.
  const program = runningServer() ? undefined : await programForDatabase();

  return withLock(serverLockFolder(), async () => {
    const running = runningServer();
    const reused = running && (await takeUp(running));
    return reused ?? start(program ?? (await programForDatabase()));
  });
}

function runningServer(): ServerRecord | undefined {
  const server = serverRecord().read();
  return server && isRunning(server) ? server : undefined;
}

async function start(program: string): Promise<ServerRecord> {
  // They end by themselves with their server. One that has yet to notice must not find the next.
  await killBackgroundWorkers();
  for (let attempt = 1; attempt <= START_ATTEMPTS; attempt++) {
    // Another state folder's server may take a port between our look and our server's bind.
    const server = await takeUp(await launchServer(program, attempt < START_ATTEMPTS ? 'usual' : 'any'));
    if (server) return server;
  }
  throw new BelayError('blocked', `the embedded Temporal server (${program}) ends as soon as it starts`, {
    seen: lastLinesOf(serverLogPath()),
    remedy: `Its log is ${serverLogPath()}.`,
  });
}

/** Does what remains of a server's start, which a killed command may have left half done. Undefined if it dies. */
async function takeUp(recorded: ServerRecord): Promise<ServerRecord | undefined> {
  const server = { ...recorded };
  if (!server.janitor || !isRunning(server.janitor)) {
    server.janitor = launchJanitor(server);
    serverRecord().write(server);
  }
  const namespaceId = await awaitAnswer(server);
  if (namespaceId === undefined) return undefined;
  if (server.namespaceId === undefined) {
    await setUp(server);
    server.namespaceId = namespaceId;
    serverRecord().write(server);
  }
  return server;
}

async function awaitAnswer(server: ServerRecord): Promise<string | undefined> {
  const isNew = server.namespaceId === undefined;
  const outcome = await waitFor(isNew ? START_TIMEOUT_MS : ANSWER_TIMEOUT_MS, async () => {
    if (!isRunning(server)) return { namespaceId: undefined };
    // Until our server says that it has its ports, whatever answers there is someone else's.
    if (isNew && readFileSync(serverBannerPath(), 'utf8') === '') return undefined;
    const namespaceId = await probe(embeddedEndpoint(server)).catch(() => undefined);
    return namespaceId !== undefined && (isNew || namespaceId === server.namespaceId) && { namespaceId };
  });
  if (outcome) return outcome.namespaceId;

  // Nobody uses a server that never came up. One that did may be serving an upgrade in another network namespace.
  if (isNew) await endProcess(server, 0);
  throw new BelayError(
    'unreachable',
    `the embedded Temporal server (pid ${server.pid}) gives no answer at ${server.address}`,
    {
      seen: lastLinesOf(serverLogPath()),
      remedy: isNew
        ? `Its log is ${serverLogPath()}.`
        : `If it hangs, \`kill -9 ${server.pid}\` loses nothing, and \`belay resume\` goes on from there.`,
    },
  );
}

async function setUp(server: ServerRecord): Promise<void> {
  const client = openClient(embeddedEndpoint(server));
  try {
    await client.workflowService.updateNamespace({
      namespace: client.options.namespace,
      config: { workflowExecutionRetentionTtl: RETENTION },
    });
    await registerSearchAttributes(client);
  } finally {
    await client.connection.close();
  }
  await keepProgram(server.program);
  finishDatabase();
}
