import { WorkflowNotFoundError } from '@temporalio/client';
import type { ClusterIdentity } from '../../domain/cluster.ts';
import { messageOf } from '../../domain/errors.ts';
import type { Access } from '../../domain/spec.ts';
import { HISTORY_FORMAT } from '../../domain/upgrade.ts';
import { createClusterWorker } from '../cluster-worker.ts';
import { backgroundWorkerOf } from '../embedded/background.ts';
import type { TemporalLink } from '../link.ts';
import { pause } from '../local/wait.ts';
import { briefly } from '../temporal/connection.ts';
import { type OpenUpgrade, hasOpenWork, openUpgrades } from '../temporal/lookups.ts';
import { connectWorld } from '../wiring.ts';
import { Reach } from './reach.ts';
import { withoutRepeats } from './repeats.ts';

const LOOK_INTERVAL_MS = 2_000;

export interface Shift {
  link: TemporalLink;
  overrides: Access;
  log: (line: string) => void;
  signal: AbortSignal;
}

/**
 * Serves one upgrade's cluster whenever that falls to this worker, until the upgrade is over. `served` holds the
 * UIDs of the clusters that this process serves, since two upgrades of one cluster share a task queue.
 */
export async function attend(shift: Shift, upgrade: OpenUpgrade, served: Set<string>): Promise<void> {
  const { link, signal } = shift;
  const { cluster, access: references, format } = upgrade.header;
  const access = { ...references, ...shift.overrides };
  const say = withoutRepeats((line) => shift.log(`${upgrade.id}: ${line}`));
  const reach = new Reach(cluster, access);

  const isWanted = async (): Promise<boolean> => !signal.aborted && (await isUnfinished(link, upgrade));

  /** Why this worker must not serve the cluster now. */
  async function objection(): Promise<string | undefined> {
    if (!references) return 'it is a demo';
    if ((format as number) !== HISTORY_FORMAT) return 'another version of belay started it';
    if (link.server && backgroundWorkerOf(cluster)) return 'a background worker serves it';
    return reach.obstacle();
  }

  async function serve(): Promise<void> {
    served.add(cluster.uid);
    say(`serving ${cluster.name}`);
    try {
      await serveWhile(shift, cluster, access, async () => (await isWanted()) && !(await objection()));
    } finally {
      served.delete(cluster.uid);
    }
    say(`stopped serving ${cluster.name}`);
  }

  while (await isWanted()) {
    try {
      const reason = await objection();
      if (reason !== undefined) say(`left to other workers: ${reason}`);
      else if (!served.has(cluster.uid)) await serve();
    } catch (error) {
      say(`its worker failed, and will be started again: ${messageOf(error)}`);
    }
    await pause(LOOK_INTERVAL_MS, signal);
  }
  await reach.close();
}

async function serveWhile(
  { link, signal }: Shift,
  cluster: ClusterIdentity,
  access: Access,
  goesOn: () => Promise<boolean>,
): Promise<void> {
  const world = await connectWorld(access, cluster.uid);
  try {
    const worker = await createClusterWorker(link.endpoint, cluster, world.open);
    const running = worker.run();
    try {
      do await Promise.race([running, pause(LOOK_INTERVAL_MS, signal)]);
      while (await goesOn());
    } finally {
      await worker.stop();
    }
  } finally {
    await world.close();
  }
}

/** An upgrade that was terminated leaves node workflows to finish, unless a later upgrade has the cluster. */
async function isUnfinished({ client }: TemporalLink, { id, header }: OpenUpgrade): Promise<boolean> {
  try {
    return await briefly(client, async () => {
      if ((await client.workflow.getHandle(id).describe()).status.name === 'RUNNING') return true;
      if (!(await hasOpenWork(client, header.cluster))) return false;
      return !(await openUpgrades(client)).some((other) => other.header.cluster.uid === header.cluster.uid);
    });
  } catch (error) {
    // While the service is away, the workers go on polling for it.
    return !(error instanceof WorkflowNotFoundError);
  }
}
