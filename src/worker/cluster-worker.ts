import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type ActivityInterceptorsFactory,
  NativeConnection,
  Worker,
  type WorkerOptions,
} from '@temporalio/worker';
import { createFleetActivities } from '../activities/fleet/index.ts';
import { createActivities } from '../activities/index.ts';
import type { FleetDrivers } from '../domain/drivers/fleet.ts';
import type { OpenDrivers } from '../domain/drivers/index.ts';
import type { ClusterIdentity } from '../domain/facts/cluster.ts';
import { taskQueueOf } from '../domain/rollout/workflow.ts';
import { WORKFLOW_BUNDLE_PATH } from './built.ts';
import { servingFolder } from './embedded/layout.ts';
import { announce } from './local/presence.ts';
import { appendToWorkerLog, installRuntime } from './sdk-log.ts';
import type { Endpoint } from './temporal/endpoint.ts';

const STOP_TIMEOUT_MS = 10_000;

export const TUNING = {
  // Each running visit holds an activity slot and mostly waits. The spec limits concurrency, so this is set high.
  maxConcurrentActivityTaskExecutions: 1_000,
  maxCachedWorkflows: 1_200,
  // Heartbeats carry the progress that `watch` shows, and their replies deliver cancellation.
  maxHeartbeatThrottleInterval: '1s',
  defaultHeartbeatThrottleInterval: '1s',
  // How long a workflow task waits for a dead Temporal worker that had the workflow cached.
  stickyQueueScheduleToStartTimeout: '2s',
  // Shutdown cancels activities at once, since the next attempt attaches to their jobs. This limits one that hangs.
  shutdownForceTime: '5s',
} satisfies Partial<WorkerOptions>;

export const WORKER_IDENTITY = `belay-${process.pid}@${hostname()}`;

interface ClusterWorkerOptions {
  identity?: string;
  stepWatcher?: ActivityInterceptorsFactory;
}

export interface ClusterWorker {
  /** The identity that Temporal lists among the task queue's pollers. */
  identity: string;
  /** Polls until stopped. Rejects if the worker fails. */
  run(): Promise<void>;
  /** Returns once `run` has ended. */
  stop(): Promise<void>;
}

/** Creates a Temporal worker for one cluster's task queue. It takes no task until `run` is called. */
export function createClusterWorker(
  endpoint: Endpoint,
  cluster: ClusterIdentity,
  open: OpenDrivers,
  options?: ClusterWorkerOptions,
): Promise<ClusterWorker> {
  return createWorker(endpoint, cluster, createActivities(open), options);
}

/** The same for a fleet rollout's own task queue. */
export function createFleetWorker(
  endpoint: Endpoint,
  owner: ClusterIdentity,
  drivers: FleetDrivers,
): Promise<ClusterWorker> {
  return createWorker(endpoint, owner, createFleetActivities(drivers));
}

async function createWorker(
  endpoint: Endpoint,
  cluster: ClusterIdentity,
  activities: object,
  { identity = WORKER_IDENTITY, stepWatcher }: ClusterWorkerOptions = {},
): Promise<ClusterWorker> {
  installRuntime(appendToWorkerLog);
  const connection = await NativeConnection.connect(endpoint.options);
  const worker = await Worker.create({
    ...TUNING,
    connection,
    identity,
    namespace: endpoint.namespace,
    taskQueue: taskQueueOf(cluster),
    workflowBundle: { codePath: WORKFLOW_BUNDLE_PATH },
    activities,
    interceptors: { activity: stepWatcher ? [stepWatcher] : [] },
  }).catch(async (error: unknown) => {
    await connection.close();
    throw error;
  });

  async function poll(): Promise<void> {
    const withdraw = endpoint.embedded ? announce(servingFolder(cluster)) : undefined;
    try {
      await worker.run();
    } finally {
      withdraw?.();
      // After a forced shutdown the worker still holds the connection, and closing it fails.
      await connection.close().catch(() => undefined);
    }
  }

  let running: Promise<void> | undefined;
  return {
    identity,
    run: () => (running ??= poll()),
    async stop() {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      // The caller of `run` reports any failure. The timeout is for a worker that is slow to notice Temporal is gone.
      await Promise.race([
        running?.catch(() => undefined),
        sleep(STOP_TIMEOUT_MS, undefined, { ref: false }),
      ]);
    },
  };
}
