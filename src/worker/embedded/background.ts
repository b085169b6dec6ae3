// Starts and stops the background Temporal workers, one for each cluster. worker-main.ts is their entry point.
import { type ChildProcess, fork } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { belayHome } from '../../config/home.ts';
import { BelayError, messageOf } from '../../domain/errors.ts';
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import { builtPath } from '../built.ts';
import { withLock } from '../local/lock.ts';
import { lastLinesOf, withLog } from '../local/log-file.ts';
import { presentIn } from '../local/presence.ts';
import { type ProcessId, endProcess, identify, isRunning } from '../local/process.ts';
import { RecordFile } from '../local/record.ts';
import { waitFor } from '../local/wait.ts';
import { hasOpenWork, recentPollers } from '../temporal/lookups.ts';
import { environmentOf, requireVariables, variablesIn } from './environment.ts';
import { type Assignment, GO, type Readiness } from './handshake.ts';
import { keptEnvironment } from './kept-environments.ts';
import {
  type ServerRecord,
  type WorkerRecord,
  servingFolder,
  workerLockFolder,
  workerLogPath,
  workerRecord,
  workersFolder,
} from './layout.ts';

/** A worker reads the inventory as it starts, and a dynamic one may take a minute. */
const START_TIMEOUT_MS = 105_000;
/** Time for a worker to hand back its activities, so the next worker need not wait for their heartbeat timeout. */
const WORKER_GRACE_MS = 2_000;

export function backgroundWorkerOf(cluster: ClusterIdentity): WorkerRecord | undefined {
  const worker = workerRecord(cluster).read();
  return worker && isRunning(worker) ? worker : undefined;
}

/** Starts a new background worker for the cluster, with this process's environment. Returns once the worker polls. */
export function startBackgroundWorker(client: Client, assignment: Assignment): Promise<void> {
  const { cluster } = assignment;
  // An idle worker takes the same lock when it decides to exit.
  return withLock(workerLockFolder(cluster), () => replace(client, backgroundWorkerOf(cluster), assignment));
}

/**
 * Starts a worker only if the last one has died, with the last one's credentials and environment. If that environment
 * was lost with the server, uses this process's, provided it has the same variables and passes `checkEnvironment`.
 */
export function reviveBackgroundWorker(
  client: Client,
  assignment: Assignment,
  checkEnvironment: () => void,
): Promise<void> {
  const { server, cluster } = assignment;
  return withLock(workerLockFolder(cluster), async () => {
    const last = workerRecord(cluster).read();
    if (last && isRunning(last)) return;
    const environment = await keptEnvironment(server, cluster);
    if (!environment) {
      requireVariables(last?.variables);
      checkEnvironment();
    }
    await replace(
      client,
      undefined,
      { ...assignment, access: last?.access ?? assignment.access },
      environment,
    );
  });
}

/** For a fleet's cluster. A Temporal worker that has work is left alone, whoever has started it. */
export async function serveForFleet(
  client: Client,
  assignment: Assignment,
  isNewTurn: boolean,
): Promise<void> {
  const { cluster } = assignment;
  const isServed = presentIn(servingFolder(cluster)).length > 0;
  if (isServed && (!isNewTurn || (await hasOpenWork(client, cluster)))) return;
  // `belay resume` may have given the last worker other credentials.
  const last = isNewTurn ? undefined : workerRecord(cluster).read();
  await startBackgroundWorker(client, { ...assignment, access: last?.access ?? assignment.access });
}

/** A worker that was stopped, with its environment if the OS exposes it. */
interface EndedWorker extends WorkerRecord {
  environment?: NodeJS.ProcessEnv;
}

export async function endBackgroundWorkers(): Promise<EndedWorker[]> {
  const folder = workersFolder();
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^[^.].*\.json$/.test(name)) : [];
  const ended: EndedWorker[] = [];
  for (const name of names) {
    const worker = new RecordFile<WorkerRecord>(join(folder, name)).read();
    if (!worker || !isRunning(worker)) continue;
    ended.push({ ...worker, environment: environmentOf(worker) });
    await endProcess(worker, WORKER_GRACE_MS);
  }
  return ended;
}

export async function restartBackgroundWorkers(
  client: Client,
  server: ServerRecord,
  workers: EndedWorker[],
): Promise<void> {
  for (const { cluster, access, environment } of workers) {
    try {
      if (!environment) throw new Error('its variables cannot be read');
      await withLock(workerLockFolder(cluster), () =>
        replace(client, undefined, { server, cluster, access }, environment),
      );
    } catch (error) {
      console.error(`The worker of ${cluster.name} was stopped, and ${messageOf(error)}. Run belay resume.`);
    }
  }
}

/** Stops the old worker only once the new one is ready, so a mistyped path does not stall an upgrade. */
async function replace(
  client: Client,
  old: ProcessId | undefined,
  assignment: Assignment,
  offered = process.env,
): Promise<void> {
  const { cluster, access } = assignment;
  const environment = Object.fromEntries(
    Object.entries(offered).filter(([name]) => !access.withheldVariables?.includes(name)),
  );
  const child = launchWorker(environment);
  try {
    const worker = identify(child.pid);
    const identity = await prepare(child, assignment);
    await keptEnvironment(assignment.server, cluster, environment);
    if (old) await endProcess(old, WORKER_GRACE_MS);
    workerRecord(cluster).write({
      ...worker,
      cluster,
      access,
      variables: variablesIn(environment),
      wantedAtMs: Date.now(),
    });
    child.send(GO);
    await untilStarted(child, async () => (await recentPollers(client, cluster)).includes(identity));
  } catch (error) {
    child.kill('SIGKILL');
    throw error;
  } finally {
    if (child.connected) child.disconnect();
    child.unref();
  }
}

function launchWorker(environment: NodeJS.ProcessEnv): ChildProcess {
  const child = withLog(workerLogPath(), (log) =>
    fork(builtPath('worker/embedded/worker-main.js'), {
      env: { ...environment, BELAY_HOME: belayHome() },
      execArgv: [],
      detached: true,
      stdio: ['ignore', log, log, 'ipc'],
    }),
  );
  // A send fails only if the worker has died, which `untilStarted` reports.
  return child.on('error', () => undefined);
}

/** Sends the assignment. Returns the worker's identity, or throws the error that the worker reports. */
async function prepare(child: ChildProcess, assignment: Assignment): Promise<string> {
  let answer: Readiness | undefined;
  child.once('message', (message) => (answer = message as Readiness));
  child.send(assignment);
  const readiness = await untilStarted(child, () => answer);
  if (!readiness.ready) throw new BelayError(readiness.kind, readiness.message, readiness.details);
  return readiness.identity;
}

async function untilStarted<T>(
  child: ChildProcess,
  look: () => T | undefined | Promise<T | false>,
): Promise<T> {
  const failure = (what: string): BelayError =>
    new BelayError('blocked', `the background worker ${what}`, {
      seen: lastLinesOf(workerLogPath()),
      remedy: `Its log is ${workerLogPath()}.`,
    });
  const answer = await waitFor<T>(START_TIMEOUT_MS, async () => {
    const found = await look();
    if (!found && !child.connected) throw failure('exited right after it started');
    return found;
  });
  if (!answer) throw failure(`did not start in ${START_TIMEOUT_MS / 1000} s`);
  return answer;
}
