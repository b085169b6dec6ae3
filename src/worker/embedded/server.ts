import type { Client } from '@temporalio/client';
import proto from '@temporalio/proto';
import { requireRoom } from '../../config/home.ts';
import { BelayError } from '../../domain/errors.ts';
import { withLock } from '../local/lock.ts';
import { lastLinesOf } from '../local/log-file.ts';
import { endProcess, isRunning } from '../local/process.ts';
import { waitFor } from '../local/wait.ts';
import { openClient, probe } from '../temporal/connection.ts';
import { registerSearchAttributes } from '../temporal/search-attributes.ts';
import { endBackgroundWorkers, restartBackgroundWorkers } from './background.ts';
import { finishDatabase } from './database.ts';
import { embeddedEndpoint } from './endpoint.ts';
import { serverIdleMs } from './idle.ts';
import { keepProgram, programForDatabase } from './kept-program.ts';
import { launchIdleMonitor, launchServer } from './launch.ts';
import { type ServerRecord, serverLockFolder, serverLogPath, serverRecord } from './layout.ts';

const START_ATTEMPTS = 3;
const START_TIMEOUT_MS = 90_000;
const ANSWER_TIMEOUT_MS = 10_000;
const RETENTION = proto.google.protobuf.Duration.fromObject({ seconds: 90 * 24 * 3_600 });

/** The state folder's one server, started if need be, and ready for use. */
export async function ensureServer(): Promise<ServerRecord> {
  serverIdleMs(); // Validates BELAY_IDLE_SECONDS here, where the user sees the error.
  // Install before taking the lock: other commands would time out on the lock during a long install.
  const program = runningServer() ? undefined : await programForDatabase();

  return withLock(serverLockFolder(), async () => {
    const running = runningServer();
    const reused = running && (await takeUp(running));
    return reused ?? start(program ?? (await programForDatabase()));
  });
}

function runningServer(): ServerRecord | undefined {
  const server = serverRecord().read();
  return server && isUp(server) ? server : undefined;
}

function isUp(server: ServerRecord): boolean {
  return server.proxy !== undefined && isRunning(server.proxy) && isRunning(server);
}

async function start(program: string): Promise<ServerRecord> {
  // On a full disk the server dies with nothing in its log.
  requireRoom();
  const last = serverRecord().read();
  // A server of format 1 has no login, so it is replaced even while it serves an upgrade. That upgrade goes on.
  const isReplaced = last !== undefined && !last.proxy && isRunning(last);
  // Workers exit by themselves when their server does. Stop any that have not yet, before they find the new server.
  const workers = await endBackgroundWorkers();
  for (let attempt = 1; attempt <= START_ATTEMPTS; attempt++) {
    await endRecordedProcesses();
    // Retried: without a network namespace, another program may take a chosen port before the server binds it.
    const launched = await launchServer(program);
    const server = launched && (await takeUp(launched));
    if (server && isReplaced)
      await withClient(server, (client) => restartBackgroundWorkers(client, server, workers));
    if (server) return server;
  }
  throw new BelayError('blocked', `the embedded Temporal server (${program}) exits as soon as it starts`, {
    seen: lastLinesOf(serverLogPath()),
    remedy: `Its log is ${serverLogPath()}.`,
  });
}

async function endRecordedProcesses(): Promise<void> {
  const server = serverRecord().read();
  for (const each of [server?.janitor, server?.proxy, server]) if (each) await endProcess(each, 0);
}

/** Completes a server's start, which a killed command may have left half done. Undefined if the server dies. */
async function takeUp(recorded: ServerRecord): Promise<ServerRecord | undefined> {
  const server = { ...recorded };
  if (!server.janitor || !isRunning(server.janitor)) {
    server.janitor = launchIdleMonitor(server);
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
    if (!isUp(server)) return { namespaceId: undefined };
    const namespaceId = await probe(embeddedEndpoint(server)).catch(() => undefined);
    return namespaceId !== undefined && { namespaceId };
  });
  if (outcome) return outcome.namespaceId;

  // Kill only a server that never came up. One that did may be running an upgrade in another network namespace.
  if (isNew) await endRecordedProcesses();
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
  await withClient(server, async (client) => {
    await client.workflowService.updateNamespace({
      namespace: client.options.namespace,
      config: { workflowExecutionRetentionTtl: RETENTION },
    });
    await registerSearchAttributes(client);
  });
  await keepProgram(server.program);
  finishDatabase();
}

async function withClient(server: ServerRecord, work: (client: Client) => Promise<void>): Promise<void> {
  const client = openClient(embeddedEndpoint(server));
  try {
    await work(client);
  } finally {
    await client.connection.close();
  }
}
