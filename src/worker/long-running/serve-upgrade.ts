import { WorkflowNotFoundError } from '@temporalio/client';
import { messageOf } from '../../domain/errors.ts';
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import { isReadableFormat, type UpgradeHeader } from '../../domain/rollout/workflow.ts';
import type { Access } from '../../domain/spec.ts';
import { type ClusterWorker, createClusterWorker, WORKER_IDENTITY } from '../cluster-worker.ts';
import { backgroundWorkerOf } from '../embedded/background.ts';
import type { TemporalLink } from '../link.ts';
import { pause } from '../local/wait.ts';
import type { Health } from '../monitoring/health.ts';
import type { Log, LogEntry } from '../monitoring/log.ts';
import type { Metrics } from '../monitoring/metrics.ts';
import { stepWatcher } from '../monitoring/steps.ts';
import { briefly } from '../temporal/connection.ts';
import { hasOpenWork, openUpgrades } from '../temporal/lookups.ts';
import { connectDrivers } from '../wiring.ts';
import { FALLBACK_IDENTITY, fallbackProblem } from './fallback.ts';
import { Reach } from './reach.ts';
import { withoutRepeats } from './repeats.ts';

export const LOOK_INTERVAL_MS = 2_000;

export interface WorkerContext {
  link: TemporalLink;
  overrides: Access;
  /** The UIDs of the clusters that this process serves. Two upgrades of one cluster share a task queue. */
  served: Set<string>;
  log: Log;
  health: Health;
  metrics: Metrics;
  signal: AbortSignal;
}

/** An upgrade, or a plan that a fleet rollout waits for. */
interface OpenWork {
  id: string;
  header: Pick<UpgradeHeader, 'format' | 'cluster' | 'access'>;
}

/** Serves the upgrade's cluster whenever `problem` finds no reason not to, until the upgrade is over. */
export async function serveUpgrade(context: WorkerContext, upgrade: OpenWork): Promise<void> {
  const { link, signal, served } = context;
  const { cluster, access: references, format } = upgrade.header;
  const access = { ...references, ...context.overrides };
  const log = withoutRepeats(context.log);
  const say = (message: string, level: LogEntry['level'] = 'info'): void =>
    log({ level, message, upgrade: upgrade.id });
  const reach = new Reach(cluster, access);
  const noticedAtMs = performance.now();

  const isWanted = async (): Promise<boolean> =>
    !signal.aborted && (await isUnfinished(link, upgrade.id, cluster));

  /** Why this worker must not serve the cluster now. */
  async function problem(): Promise<string | undefined> {
    if (!references) return 'it is a demo';
    if (!isReadableFormat(format)) return 'another version of belay started it';
    if (link.server && backgroundWorkerOf(cluster)) return 'a background worker serves it';
    const obstacle = await reach.obstacle();
    if (obstacle !== undefined || reach.confirmed) return obstacle;
    return fallbackProblem(link, cluster, performance.now() - noticedAtMs);
  }

  async function serve(): Promise<void> {
    const { confirmed } = reach;
    // Once a fallback worker reaches the cluster, it restarts under the normal identity, so other fallbacks yield.
    const goesOn = async (): Promise<boolean> =>
      (await isWanted()) && !(await problem()) && reach.confirmed === confirmed;
    served.add(cluster.uid);
    say(
      `serving ${cluster.name}${confirmed ? '' : ' as a stand-in, since no worker is known to reach its API'}`,
    );
    try {
      await serveWhile(
        context,
        { cluster, access, identity: confirmed ? WORKER_IDENTITY : FALLBACK_IDENTITY },
        goesOn,
      );
    } finally {
      served.delete(cluster.uid);
    }
    say(`stopped serving ${cluster.name}`);
  }

  while (await isWanted()) {
    try {
      const reason = await problem();
      if (reason !== undefined) say(`left to other workers: ${reason}`);
      else if (!served.has(cluster.uid)) await serve();
    } catch (error) {
      say(`its worker failed, and will be started again: ${messageOf(error)}`, 'error');
    }
    await pause(LOOK_INTERVAL_MS, signal);
  }
  await reach.close();
}

async function serveWhile(
  { link, signal, log, metrics }: WorkerContext,
  { cluster, access, identity }: { cluster: ClusterIdentity; access: Access; identity: string },
  goesOn: () => Promise<boolean>,
): Promise<void> {
  const drivers = await connectDrivers(access, cluster.uid);
  try {
    const options = { identity, stepWatcher: stepWatcher(log, metrics) };
    await runWhile(await createClusterWorker(link.endpoint, cluster, drivers.open, options), goesOn, signal);
  } finally {
    await drivers.close();
  }
}

export async function runWhile(
  worker: ClusterWorker,
  goesOn: () => Promise<boolean>,
  signal: AbortSignal,
): Promise<void> {
  const running = worker.run();
  try {
    do await Promise.race([running, pause(LOOK_INTERVAL_MS, signal)]);
    while (await goesOn());
  } finally {
    await worker.stop();
  }
}

/** A terminated upgrade is unfinished while its visits still run, unless another upgrade of the cluster is open. */
export async function isUnfinished(
  { client }: TemporalLink,
  id: string,
  cluster: ClusterIdentity,
): Promise<boolean> {
  try {
    return await briefly(client, async () => {
      if ((await client.workflow.getHandle(id).describe()).status.name === 'RUNNING') return true;
      if (!(await hasOpenWork(client, cluster))) return false;
      return !(await openUpgrades(client)).some((other) => other.header.cluster.uid === cluster.uid);
    });
  } catch (error) {
    // If Temporal does not answer, assume unfinished, so the workers keep polling.
    return !(error instanceof WorkflowNotFoundError);
  }
}
