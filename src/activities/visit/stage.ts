/** Staging: puts all that a visit needs on its node while the node is in service. */
import { downloadsFor } from '../../domain/artifacts/downloads.ts';
import type { Staged } from '../../domain/distributions/steps.ts';
import type { OperationName } from '../../domain/operations/index.ts';
import { kubernetesFilesOf, plannedRuntimeOf, requireStep, stepOf } from '../../domain/plan/node-plan.ts';
import type { NodeTask } from '../../domain/visit/visit.ts';
import { inspectStaged, stageDistributions } from '../distributions/index.ts';
import { Attempt } from '../execution/attempt.ts';
import { stageRestore } from '../operations/restore/restore.ts';
import { ourLease } from '../rollout/lease.ts';
import { confirmMachine } from './identity.ts';
import { placeAll, requireVersion } from './staged-files.ts';

/** Operations that stage differently, because their hosts may have no Node object. */
const OWN_STAGING: Partial<Record<OperationName, typeof stageNode>> = {
  'etcd-upgrade': stageMember,
  'renewal-over-ssh': (attempt, task) => placeDownloads(attempt, task).then(() => ({})),
  restore: (attempt, task) => stageRestore(attempt, task).then(() => ({})),
};

export function stage(attempt: Attempt, task: NodeTask): Promise<Staged> {
  return (OWN_STAGING[task.nodePlan.operation] ?? stageNode)(attempt, task);
}

/** Stages once more, as days may have passed, and finds out what the visit's later steps need to know. */
export async function stageForVisit(attempt: Attempt, task: NodeTask): Promise<Staged> {
  return { ...(await stage(attempt, task)), ...(await inspectStaged(attempt, task)) };
}

async function stageNode(attempt: Attempt, task: NodeTask): Promise<Staged> {
  const { upgradeId, node, nodePlan, spec } = task;
  const { cluster } = attempt.drivers;
  const host = attempt.drivers.host(node);
  await ourLease(cluster, upgradeId);
  await confirmMachine(attempt.drivers, node);
  await placeDownloads(attempt, task);

  const { programs = [], packages } = kubernetesFilesOf(nodePlan) ?? {};
  if (packages) {
    attempt.note(`downloading the packages with ${packages.manager}`);
    await host.packages.stage(nodePlan.kubeletTo);
  }
  await Promise.all(
    programs.map(async (program) =>
      requireVersion(program, await host.staging.versionOf(program), nodePlan.kubeletTo),
    ),
  );
  const { images, staged } = await stageDistributions(attempt, task);

  const updates = stepOf(nodePlan, 'install-updates');
  if (updates) {
    attempt.note(`downloading the updates with ${updates.manager}`);
    await host.updates.download(upgradeId, updates);
  }

  const runtime = plannedRuntimeOf(nodePlan);
  if (runtime) {
    const download = runtime.packages ? `downloading with ${runtime.packages.manager} and ` : '';
    attempt.note(`${download}trying ${runtime.name} ${runtime.to} with the node's configuration`);
    images.unshift(await host.runtime.prepare(upgradeId, runtime));
  }

  // A half-done node's runtime may be down, and its images were pulled the first time.
  if (images.length > 0 && (await host.runtime.inspect()).version !== undefined) {
    for (const image of images) {
      attempt.note(`pulling ${image}`);
      await host.runtime.pull(image);
    }
  }
  // Steer pods that are evicted from other nodes away from this one, since they would have to move again.
  if (spec.drain.steer !== false && requireStep(nodePlan, 'stage').steers)
    await cluster.nodes.setAvoided(node.name, true);
  return staged;
}

/** The Lease is checked later, in acquireEtcdSlot: the API server may be down because this member is. */
async function stageMember(attempt: Attempt, task: NodeTask): Promise<Staged> {
  await placeDownloads(attempt, task);
  const { image, to } = requireStep(task.nodePlan, 'restart-etcd');
  if (image) await stageDistributions(attempt, task);
  else requireVersion('etcd', await attempt.drivers.host(task.node).etcdUnit.unpack(), to);
  return {};
}

async function placeDownloads(
  attempt: Attempt,
  { upgradeId, node, nodePlan, spec }: NodeTask,
): Promise<void> {
  const host = attempt.drivers.host(node);
  await host.workspace.claim(upgradeId);
  const downloads = downloadsFor(nodePlan, spec);
  if (downloads.length > 0) attempt.note(`placing ${downloads.map(([piece]) => piece).join(', ')}`);
  await placeAll(attempt.drivers.artifacts, host, downloads, spec);
}
