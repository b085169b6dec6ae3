// Lookups that Temporal answers with no Temporal worker alive.
import type { Client } from '@temporalio/client';
import proto from '@temporalio/proto';
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import type { FleetHeader, FleetMemo, PlanMemo } from '../../domain/fleet/workflow.ts';
import {
  type UpgradeHeader,
  type UpgradeMemo,
  WORKFLOW_TYPES,
  taskQueueOf,
} from '../../domain/rollout/workflow.ts';

/** An idle worker is seen once for each long poll, which lasts a minute. */
const POLLER_SILENCE_MS = 75_000;
const { TASK_QUEUE_TYPE_WORKFLOW, TASK_QUEUE_TYPE_ACTIVITY } = proto.temporal.api.enums.v1.TaskQueueType;

export interface OpenUpgrade extends Pick<UpgradeMemo, 'progress'> {
  id: string;
  header: UpgradeHeader;
}

export async function openUpgrades(client: Client): Promise<OpenUpgrade[]> {
  const upgrades = await openWithMemo<UpgradeMemo>(client, WORKFLOW_TYPES.cluster);
  return upgrades.flatMap(([id, { upgrade: header, progress }]) => (header ? { id, header, progress } : []));
}

/** The plans that a fleet rollout waits for. */
export async function openPlans(client: Client): Promise<{ id: string; header: PlanMemo['plan'] }[]> {
  const plans = await openWithMemo<PlanMemo>(client, WORKFLOW_TYPES.plan);
  return plans.flatMap(([id, { plan: header }]) => (header ? { id, header } : []));
}

export interface OpenFleet {
  id: string;
  header: FleetHeader;
}

export async function openFleets(client: Client): Promise<OpenFleet[]> {
  const fleets = await openWithMemo<FleetMemo>(client, WORKFLOW_TYPES.fleet);
  return fleets.flatMap(([id, { fleet: header }]) => (header ? { id, header } : []));
}

async function openWithMemo<Memo>(
  client: Client,
  type: string,
): Promise<[id: string, memo: Partial<Memo>][]> {
  const query = `WorkflowType = '${type}' AND ExecutionStatus = 'Running'`;
  // Keyed by id: during a continue-as-new, two runs of one workflow may be listed. The newer comes first.
  const memos = new Map<string, Partial<Memo>>();
  for await (const { workflowId, memo } of client.workflow.list({ query }))
    if (!memos.has(workflowId)) memos.set(workflowId, (memo ?? {}) as Partial<Memo>);
  return [...memos];
}

/** Visit workflows count too, since those of a terminated upgrade must still finish their nodes. */
export async function hasOpenWork(client: Client, cluster: ClusterIdentity): Promise<boolean> {
  const query = `TaskQueue = ${JSON.stringify(taskQueueOf(cluster))} AND ExecutionStatus = 'Running'`;
  return (await client.workflow.count(query)).count > 0;
}

/** The identities of the workers that have lately asked for the cluster's tasks. */
export async function recentPollers(client: Client, cluster: ClusterIdentity): Promise<string[]> {
  const queues = await Promise.all(
    [TASK_QUEUE_TYPE_WORKFLOW, TASK_QUEUE_TYPE_ACTIVITY].map((taskQueueType) =>
      client.workflowService.describeTaskQueue({
        namespace: client.options.namespace,
        taskQueue: { name: taskQueueOf(cluster) },
        taskQueueType,
      }),
    ),
  );
  return queues
    .flatMap(({ pollers }) => pollers)
    .filter(({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLLER_SILENCE_MS)
    .map(({ identity }) => identity ?? '');
}
