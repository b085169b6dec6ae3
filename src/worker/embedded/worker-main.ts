// The background process that serves one cluster, or one fleet rollout, on the embedded server. background.ts starts it.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { BelayError, messageOf } from '../../domain/errors.ts';
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import { isFleetQueue } from '../../domain/fleet/workflow.ts';
import { explainLocal } from '../../domain/local-errors.ts';
import { type ClusterWorker, createClusterWorker, createFleetWorker } from '../cluster-worker.ts';
import { backgroundFleetDrivers } from '../fleet-drivers.ts';
import { keepAwake } from '../local/awake.ts';
import { withLock } from '../local/lock.ts';
import { announce } from '../local/presence.ts';
import { type ProcessId, isStillRunning } from '../local/process.ts';
import { openClient } from '../temporal/connection.ts';
import { hasOpenWork } from '../temporal/lookups.ts';
import { connectDrivers } from '../wiring.ts';
import { embeddedEndpoint } from './endpoint.ts';
import type { Assignment, Readiness } from './handshake.ts';
import { workerIdleMs } from './idle.ts';
import { clientsFolder, workerLockFolder, workerRecord } from './layout.ts';

const SERVER_LOOK_INTERVAL_MS = 250;
const WORK_LOOK_INTERVAL_MS = 1_000;

process.title = 'belay-worker';
await main();

async function main(): Promise<void> {
  const abandoned = (): never => exit('the command that started it has gone');
  process.once('disconnect', abandoned);
  if (!process.connected) abandoned();

  const [assignment] = (await once(process, 'message')) as [Assignment];
  const { server, cluster } = assignment;
  exitWith(server);
  announce(clientsFolder());

  const worker = await prepare(assignment);
  if (!worker) return;
  await once(process, 'message');
  process.off('disconnect', abandoned);
  keepAwake();

  const reason = await Promise.race([
    worker.run().then(() => 'it was shut down'),
    once(process, 'SIGTERM').then(() => 'it was told to'),
    untilUnwanted(openClient(embeddedEndpoint(server)), cluster).then(() => 'no upgrade is open'),
  ]);
  await worker.stop();
  exit(reason);
}

async function prepare({ server, cluster, access }: Assignment): Promise<ClusterWorker | undefined> {
  const send = (readiness: Readiness): unknown => process.send?.(readiness);
  try {
    const endpoint = embeddedEndpoint(server);
    const worker = isFleetQueue(cluster)
      ? await createFleetWorker(endpoint, cluster, backgroundFleetDrivers(openClient(endpoint), server))
      : await createClusterWorker(endpoint, cluster, (await connectDrivers(access, cluster.uid)).open);
    send({ ready: true, identity: worker.identity });
    return worker;
  } catch (thrown) {
    const error = explainLocal(thrown);
    const { kind, message, details } =
      error instanceof BelayError
        ? error
        : new BelayError('blocked', `the background worker cannot start: ${messageOf(error)}`);
    send({ ready: false, kind, message, details });
    return undefined;
  }
}

/** Exits with the server. Even a read-only command restarts the server, and that must not resume an upgrade. */
function exitWith(server: ProcessId): void {
  setInterval(() => {
    if (!isStillRunning(server)) exit('its Temporal server has ended');
  }, SERVER_LOOK_INTERVAL_MS);
}

async function untilUnwanted(client: Client, cluster: ClusterIdentity): Promise<void> {
  const record = workerRecord(cluster);
  const isRecent = (atMs = 0): boolean => Date.now() - atMs < workerIdleMs();
  // If Temporal does not answer, assume there is work: abandoning an upgrade is worse than staying too long.
  const hasWork = (): Promise<boolean> => hasOpenWork(client, cluster).catch(() => true);

  let busyAtMs = Date.now();
  for (;;) {
    await sleep(WORK_LOOK_INTERVAL_MS);
    if (await hasWork()) busyAtMs = Date.now();
    if (isRecent(busyAtMs)) continue;
    // A command renews `wantedAtMs` under this lock, so it is either seen here or finds no record and starts a worker.
    const retired = await withLock(workerLockFolder(cluster), () => {
      if (isRecent(record.read()?.wantedAtMs)) return false;
      record.remove();
      return true;
    });
    if (retired) return;
  }
}

function exit(reason: string): never {
  console.error(`${new Date().toISOString()} INFO Worker ${process.pid} exits: ${reason}`);
  process.exit(0);
}
