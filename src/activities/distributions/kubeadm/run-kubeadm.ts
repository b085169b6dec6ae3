import { EDIT_LOST } from '../../../domain/distributions/kubeadm/addon-edits.ts';
import type { Staged } from '../../../domain/distributions/steps.ts';
import { addonUpgradeOf } from '../../../domain/drivers/addon-upgrade.ts';
import type { Host, KubeadmRun } from '../../../domain/drivers/host.ts';
import { BelayError, isOutage } from '../../../domain/errors.ts';
import { requireStep, stepOf } from '../../../domain/plan/node-plan.ts';
import type { Assignment, NodeTask } from '../../../domain/visit/visit.ts';
import { disrupt } from '../../etcd/disruption.ts';
import type { Attempt } from '../../execution/attempt.ts';
import { jobFor } from '../../execution/jobs.ts';

/**
 * kubeadm begins with a health-check Job, which it gives 15 s. After an API server has restarted, as in the hop before,
 * a kubelet can take a minute to see that Job's pod.
 */
const MAX_RUNS = 6;

/** Makes no API call until kubeadm has ended, so a new attempt can attach to a running kubeadm while the API server is down. */
export async function runKubeadm(attempt: Attempt, assignment: Assignment, scope: Staged): Promise<void> {
  const host = attempt.drivers.host(assignment.node);
  const run = await kubeadmRunOf(host, assignment, scope);
  for (let runs = 1; ; runs++) {
    try {
      await disrupt(attempt, assignment, {
        what: `kubeadm upgrade ${run.command}`,
        job: jobFor(assignment, runs === 1 ? 'kubeadm' : `kubeadm-${runs}`, 'kubeadm'),
        ask: (job) => host.controlPlane.upgrade(job, run),
      });
      break;
    } catch (error) {
      const hasChangedNothing =
        error instanceof BelayError && error.details.id === 'kubeadm-health-check-stuck';
      if (!hasChangedNothing || runs === MAX_RUNS) throw error;
      attempt.restartClock();
    }
  }
  if (!run.keepsAddons || run.leavesAddons) return;
  const { cluster } = await attempt.drivers.cluster.preflight.kubeadmConfigs();
  if (!cluster) throw new BelayError('blocked', 'the kubeadm-config ConfigMap is gone');
  await host.controlPlane.upgradeAddons({
    ...addonUpgradeOf(assignment.node.name, assignment.nodePlan, cluster, run),
    overwrites: assignment.spec.ignore?.includes(EDIT_LOST),
  });
}

export async function kubeadmRunOf(
  { controlPlane }: Host,
  { upgradeId, nodePlan, spec }: Pick<Assignment, 'upgradeId' | 'nodePlan' | 'spec'>,
  scope: Staged,
): Promise<KubeadmRun> {
  const { kubeletTo: version, role, etcdLayout, emulates, controlPlaneFrom } = nodePlan;
  const { kind: _kind, keeps, ...step } = requireStep(nodePlan, 'kubeadm');
  const users = spec.kubeadm.patches ?? nodePlan.patches;
  const emulated = emulates && controlPlaneFrom;
  const patches =
    (keeps ?? emulated)
      ? await controlPlane.makePatches(upgradeId, { keeps, emulated }, { version, patches: users })
      : users;
  const reversibleTo = nodePlan.controlPlaneRollback && controlPlaneFrom;
  const run = { ...spec.kubeadm, ...step, patches, version, scope, role, etcdLayout, reversibleTo };
  if (!nodePlan.holdsBack) return run;
  return { ...run, holdsBack: true, scope: { ...scope, keepsEtcd: etcdLayout === 'static-pod' } };
}

/** Whether kubeadm can leave etcd running. False if that is unknown, and kubeadm then restarts the member as usual. */
export async function canKeepEtcd(
  { drivers }: Attempt,
  { node, nodePlan, spec }: NodeTask,
): Promise<boolean> {
  const { role, etcdLayout = 'static-pod', kubeletTo: version } = nodePlan;
  const kubeadm = stepOf(nodePlan, 'kubeadm');
  if (!kubeadm || role !== 'control-plane' || kubeadm.wrapper || etcdLayout !== 'static-pod') return false;
  // A soak promises to end with the very manifests that kubeadm writes.
  if (nodePlan.holdsBack || nodePlan.endsEmulation) return false;
  try {
    const { cluster } = await drivers.cluster.preflight.kubeadmConfigs();
    const run = { version, patches: spec.kubeadm.patches };
    return (
      cluster !== undefined && (await drivers.host(node).controlPlane.isEtcdCurrent(cluster, node.name, run))
    );
  } catch (error) {
    if (!(error instanceof BelayError) || isOutage(error)) throw error;
    return false;
  }
}
