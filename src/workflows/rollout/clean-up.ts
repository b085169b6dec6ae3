import { OPERATIONS } from '../../domain/operations/index.ts';
import type { NodePlan } from '../../domain/plan/node-plan.ts';
import { hostsOf, type Visit } from '../../domain/plan/plan.ts';
import { recordRemains, type Rollout } from '../../domain/rollout/rollout.ts';
import { BATCH_SIZE } from '../../domain/rollout/schedule.ts';
import { stateOf } from '../../domain/rollout/status.ts';
import type { UpgradeRequest } from '../../domain/rollout/workflow.ts';
import { withDeadline } from '../../domain/spec.ts';
import type { UpgradeTask } from '../../domain/visit/visit.ts';
import { activitiesFor, errorRecordOf, forEach } from '../activities.ts';

type Host = Pick<Visit, 'node' | 'nodePlan'>;

/** For hosts of a taken-over upgrade. This plan never logged in to them, so they may be unreachable. */
const INHERITED_HOST_TIMEOUT_MS = 10_000;

const NO_STEPS: NodePlan = {
  operation: 'upgrade',
  course: 'forward',
  role: 'worker',
  arch: '',
  kubeletFrom: '',
  kubeletTo: '',
  steps: [],
  rollback: [],
};

/** Cleans one batch of hosts: this upgrade's, then those of the upgrade it took over. Last, releases the cluster. */
export async function cleanUp(
  task: UpgradeTask,
  { plan, takeOverFrom }: UpgradeRequest,
  visits: Visit[],
  rollout: Rollout,
): Promise<void> {
  const own = hostsOf(visits.filter(({ index }) => rollout.states[index] !== 'gone'));
  if (rollout.cleaned < own.length) {
    const succeeded = stateOf({ ...rollout, stage: 'ended' }) === 'done';
    const prunes = succeeded && OPERATIONS[plan.purpose].prunes !== undefined;
    return cleanBatch(task, own.slice(rollout.cleaned), prunes, rollout);
  }

  if (plan.isApiDown) {
    rollout.stage = 'ended';
    return;
  }
  const inherited = (plan.inherited ?? []).slice(rollout.cleaned - own.length);
  if (takeOverFrom === undefined || inherited.length === 0) return releaseCluster(task, rollout);
  const hosts = inherited.map(([name, address]) => ({
    node: { name, address },
    nodePlan: NO_STEPS,
  }));
  const spec = withDeadline(task.spec, 'unreachable', INHERITED_HOST_TIMEOUT_MS);
  return cleanBatch({ upgradeId: takeOverFrom, spec }, hosts, false, rollout);
}

async function cleanBatch(task: UpgradeTask, left: Host[], prunes: boolean, rollout: Rollout): Promise<void> {
  const hosts = left.slice(0, BATCH_SIZE);
  const failures = await forEach(hosts, (nodes, names) =>
    activitiesFor(task.spec, 'cleanup', `Clean up ${names}`).cleanHosts(task, nodes, prunes),
  );
  hosts.forEach(({ node }, position) => {
    const failure = failures[position];
    if (failure && failure.id !== 'node-left')
      recordRemains(rollout, `belay's working files on ${node.name}: ${failure.message}`);
  });
  rollout.cleaned += hosts.length;
}

/** Removes this upgrade's marks and Lease. Those of another upgrade stay. */
export async function releaseCluster(task: UpgradeTask, rollout: Rollout): Promise<void> {
  try {
    const cordoned = await activitiesFor(
      task.spec,
      'cleanup',
      "Remove belay's marks and the Lease",
    ).releaseCluster(task);
    for (const name of cordoned)
      recordRemains(rollout, `the cordon of ${name}, which is unproved; the next upgrade finishes that node`);
  } catch (error) {
    recordRemains(
      rollout,
      `the Lease kube-system/belay-upgrade, and any marks: ${errorRecordOf(error).message}`,
    );
  }
  rollout.stage = 'ended';
}
