import { BelayError } from '../../../domain/errors.ts';
import type { Restoring } from '../../../domain/operations/restore/restore-point.ts';
import { restoringOf, stepOf, type NodePlan } from '../../../domain/plan/node-plan.ts';
import type { Assignment, NodeTask } from '../../../domain/visit/visit.ts';
import type { Attempt } from '../../execution/attempt.ts';
import { finish, jobFor } from '../../execution/jobs.ts';
import { awaitPackageLock } from '../../visit/kubelet.ts';
import { supplyRestorer } from './restorer.ts';

/** Does everything that can fail before the restore stops anything. Makes no API call. */
export async function stageRestore(attempt: Attempt, task: NodeTask): Promise<void> {
  const { upgradeId, node, nodePlan } = task;
  const { pointId, member, controlPlane } = requireRestoring(nodePlan);
  const host = attempt.drivers.host(node);
  // Each Temporal worker resolves the host's address again, so check that this is the machine that the plan read.
  if (
    !(await host.preUpgradeBackups.list()).some(
      (backup) => backup.upgradeId === pointId && backup.name === node.name,
    )
  ) {
    throw new BelayError(
      'blocked',
      `${node.address} does not have the backup that ${pointId} made on ${node.name}`,
      {
        id: 'wrong-machine',
        remedy: "check this host's address in the inventory or ssh_config",
      },
    );
  }
  await host.workspace.claim(upgradeId);
  if (!stepOf(nodePlan, 'stop-for-restore')) return;

  if (member) {
    await supplyRestorer(attempt, node, pointId);
    attempt.note("restoring etcd's data from the snapshot");
    const { etcd } = attempt.drivers.host(member.source ?? node);
    const path = await etcd.fetchSnapshot({ upgradeId: pointId, round: member.round });
    await host.preUpgradeBackups.seed(upgradeId, pointId, path, member);
  }
  for (const image of controlPlane?.images ?? []) {
    attempt.note(`pulling ${image}`);
    await host.runtime.pull(image);
  }
  if (controlPlane) await awaitPackageLock(attempt, task);
}

/** Gives the restore a node backup to return to: the upgrade's, or the current files if the upgrade changed none. */
export async function adoptKubelet(attempt: Attempt, assignment: Assignment): Promise<void> {
  const { node, nodePlan } = assignment;
  const { pointId, hasOldKubelet } = requireRestoring(nodePlan);
  const { preUpgradeBackups, backups, runtime } = attempt.drivers.host(node);
  const job = jobFor(assignment, 'snapshot', 'restore');
  if (hasOldKubelet)
    return finish(attempt, 'finding the old kubelet', job, () =>
      preUpgradeBackups.adoptKubelet(job, pointId),
    );

  const baseline = {
    node: node.name,
    kubeletVersion: nodePlan.kubeletTo,
    runtimeVersion: '',
    runtimeStale: false,
    sandboxImage: await runtime.sandboxImage(),
    residents: [],
    network: [],
  };
  await finish(attempt, 'backing up the running files', job, () => backups.take(job, baseline));
}

export async function stopForRestore(attempt: Attempt, assignment: Assignment): Promise<void> {
  const { preUpgradeBackups } = attempt.drivers.host(assignment.node);
  const job = jobFor(assignment, 'stop-for-restore', 'restore');
  await finish(attempt, 'stopping the control plane and etcd', job, () =>
    preUpgradeBackups.stop(job, requireRestoring(assignment.nodePlan)),
  );
}

export async function startRestored(attempt: Attempt, assignment: Assignment): Promise<void> {
  const { preUpgradeBackups } = attempt.drivers.host(assignment.node);
  const job = jobFor(assignment, 'start-restored', 'restore');
  await finish(attempt, 'putting the data and the files back', job, () =>
    preUpgradeBackups.start(job, requireRestoring(assignment.nodePlan)),
  );
}

function requireRestoring(nodePlan: NodePlan): Restoring {
  const restoring = restoringOf(nodePlan);
  if (!restoring) throw new Error('this visit is not part of a restore');
  return restoring;
}
