/** A fleet rollout's child workflows. They run on their cluster's task queue, and outlive the fleet's run. */
import {
  executeChild,
  ParentClosePolicy,
  startChild,
  TemporalFailure,
  workflowInfo,
} from '@temporalio/workflow';
import type { ClusterIdentity } from '../../domain/facts/cluster.ts';
import type { Fleet, Work } from '../../domain/fleet/fleet.ts';
import { isolatedAccess } from '../../domain/fleet/secrets.ts';
import { planIdOf, type PlanMemo, type Verdict } from '../../domain/fleet/workflow.ts';
import { describePlanTarget, type Plan } from '../../domain/plan/plan.ts';
import {
  HISTORY_FORMAT,
  taskQueueOf,
  taskTimeoutMs,
  upgradeHeaderOf,
  WORKFLOW_TYPES,
  type UpgradeMemo,
  type UpgradeRequest,
} from '../../domain/rollout/workflow.ts';
import { ignoreFailure } from '../activities.ts';
import { asText, searchAttribute } from '../web-ui.ts';
import type { clusterPlan } from './cluster-plan.ts';

const PLAN_TIMEOUT = '2 hours';
const LONGEST_SUMMARY = 300;

export async function planCluster(
  fleet: Fleet,
  cluster: ClusterIdentity,
  work: Work,
  number: number,
): Promise<Verdict> {
  const memo: PlanMemo = { plan: { format: HISTORY_FORMAT, cluster, access: isolatedAccess(work, fleet) } };
  try {
    return await executeChild<typeof clusterPlan>(WORKFLOW_TYPES.plan, {
      workflowId: planIdOf(workflowInfo().workflowId, number),
      taskQueue: taskQueueOf(cluster),
      args: [{ spec: work.spec, confirmed: work.confirmed, rehearsesOnCopy: fleet.rehearsesOnCopy }],
      memo: { ...memo },
      parentClosePolicy: ParentClosePolicy.ABANDON,
      workflowExecutionTimeout: PLAN_TIMEOUT,
      staticSummary: asText(`Plan ${cluster.name} again`).slice(0, LONGEST_SUMMARY),
      typedSearchAttributes: [searchAttribute('cluster', cluster.name)],
    });
  } catch (error) {
    if (!(error instanceof TemporalFailure)) throw error;
    const reason = `its plan was terminated, or no worker that reaches it made one in ${PLAN_TIMEOUT}`;
    return { kind: 'blocked', reasons: [reason] };
  }
}

/** If the child fails to start, the next look at it finds that. */
export async function startUpgrade(fleet: Fleet, work: Work, plan: Plan, workflowId: string): Promise<void> {
  const { startedBy, startReason } = fleet;
  const { workflowId: fleetId } = workflowInfo();
  const { cluster } = plan;
  const access = isolatedAccess(work, fleet);
  const request: UpgradeRequest = { format: HISTORY_FORMAT, plan, spec: work.spec, startedBy, startReason };
  const memo: UpgradeMemo = {
    upgrade: upgradeHeaderOf(plan, { startedBy, startReason, startedAtMs: Date.now(), fleetId, access }),
  };
  await startChild(WORKFLOW_TYPES.cluster, {
    workflowId,
    taskQueue: taskQueueOf(cluster),
    workflowTaskTimeout: taskTimeoutMs(plan),
    args: [request],
    memo: { ...memo },
    parentClosePolicy: ParentClosePolicy.ABANDON,
    staticSummary: asText(`${cluster.name}: ${describePlanTarget(plan)}`).slice(0, LONGEST_SUMMARY),
    staticDetails: asText(`Started by the fleet rollout ${fleetId}.`),
    typedSearchAttributes: [
      searchAttribute('cluster', cluster.name),
      searchAttribute('upgrade', workflowId),
      searchAttribute('state', 'starting'),
    ],
  }).catch(ignoreFailure);
}
