/** The etcd snapshots that an upgrade has taken, read from its visits' histories. */
import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { stepOf } from '../../domain/plan/node-plan.ts';
import { snapshotSourceOf } from '../../domain/plan/plan.ts';
import { hasBegun } from '../../domain/rollout/rollout.ts';
import { hasStepLog } from '../../domain/visit/step-log.ts';
import { decode, eventsOf, visitsOfUpgrade } from './archive.ts';
import type { Temporal } from './temporal.ts';
import type { EtcdSnapshot, UpgradeView } from './view.ts';

const FOLDER_ON_NODES = '/var/lib/belay/snapshots';

export async function etcdSnapshotsOf(temporal: Temporal, view: UpgradeView): Promise<EtcdSnapshot[]> {
  const { id, header, plannedVisits, rollout, embedded } = view;
  if (!header.access) return [];
  const takers = plannedVisits.filter(
    ({ index, nodePlan }) => stepOf(nodePlan, 'snapshot-etcd') && hasBegun(rollout, index),
  );
  const snapshots: EtcdSnapshot[] = [];
  for (const [name, visit] of new Map(takers.map((each) => [each.node.name, each]))) {
    for (const { workflowId } of await visitsOfUpgrade(temporal, id, name)) {
      for (const { path, worker } of await copiesMadeBy(temporal, workflowId)) {
        snapshots.push({
          path,
          worker: embedded ? undefined : worker,
          isRemoved: embedded ? !existsSync(path) : undefined,
          node: snapshotSourceOf(visit).name,
          pathOnNode: posix.join(FOLDER_ON_NODES, id, posix.basename(path)),
        });
      }
    }
  }
  return snapshots;
}

async function copiesMadeBy(
  temporal: Temporal,
  workflowId: string,
): Promise<{ path: string; worker: string }[]> {
  const events = await eventsOf(temporal, workflowId);
  const asked = events
    .filter((event) => event.activityTaskScheduledEventAttributes?.activityType?.name === 'snapshotEtcd')
    .map(({ eventId }) => String(eventId));
  const done = events
    .flatMap((event) => event.activityTaskCompletedEventAttributes ?? [])
    .filter(({ scheduledEventId }) => asked.includes(String(scheduledEventId)));
  return done.map(({ result, identity }) => {
    const value = decode(temporal, result?.payloads?.[0]);
    return { path: String(hasStepLog(value) ? value.result : value), worker: identity ?? 'unknown' };
  });
}
