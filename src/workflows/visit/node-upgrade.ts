import { patched } from '@temporalio/workflow';
import type { FileSet } from '../../domain/drivers/host.ts';
import { recoveryFor } from '../../domain/visit/recovery.ts';
import type { Assignment, Failure, Goal, Outcome, Versions } from '../../domain/visit/visit.ts';
import { ignoreFailure } from '../activities.ts';
import { recoverMember, upgradeMember } from '../etcd/upgrade-member.ts';
import { adoptKubelet, giveUp, restoreHost } from '../operations/restore/restore.ts';
import { settle } from './after-uncordon.ts';
import { NodeVisit } from './node-visit.ts';
import { proveOrRemediate } from './remediation.ts';
import { runVisit } from './run-visit.ts';

export async function nodeUpgrade(assignment: Assignment): Promise<Outcome> {
  const visit = new NodeVisit(assignment, 'upgrade');
  if (assignment.profile.etcd) return runVisit(visit, upgradeMember, recoverMember);
  return runVisit(
    visit,
    assignment.leftAs === 'upgraded' && assignment.keepsJournal ? proveAgain : upgrade,
    recover,
  );
}

/** What `doctor --fix` does to a node. */
export async function nodeRepair(assignment: Assignment): Promise<Outcome> {
  return runVisit(new NodeVisit(assignment, 'repair'), repair, recover);
}

/** A rollback that a person asked for. */
export async function nodeRollback(assignment: Assignment): Promise<Outcome> {
  return runVisit(new NodeVisit(assignment, 'rollback'), rollBackOnRequest, recover);
}

/** One host's part in a phase of `belay restore`. */
export async function nodeRestore(assignment: Assignment): Promise<Outcome> {
  const visit = new NodeVisit(assignment, 'restore');
  return assignment.profile.restore?.act === 'drain'
    ? runVisit(visit, restoreWorkerNode, recover)
    : runVisit(visit, restoreHost, giveUp);
}

async function upgrade(node: NodeVisit): Promise<Outcome> {
  const { role, kubeadm, containers, snapshotsEtcd, skipsDrain, reboots } = node.profile;
  const packages = node.profile.packages ?? node.profile.runtime?.packages;

  const scope = await node.stage();
  if (packages) await node.awaitPackageLock();
  await node.acquireSlot();
  await node.awaitHealth();
  const { runtimeNeedsMending, isFull, bearsOurCordon } = await node.takeBaseline();
  if (snapshotsEtcd) await node.snapshotEtcd();
  await node.hooks.beforeDrain(bearsOurCordon);
  if (kubeadm && role === 'control-plane') {
    // kubeadm restarts the control plane through the runtime, and its health check needs a node in service.
    if (runtimeNeedsMending) await remediateRuntime(node);
    await node.runKubeadm(scope);
  }
  if (containers && role === 'control-plane') await node.replaceControlPlane('target');
  if (node.profile.leavesKubelet) {
    // Only a drain makes room for the proof's canaries.
    if (isFull) await node.cordonAndDrain();
  } else {
    await node.cordonAndDrain(skipsDrain && !isFull && !runtimeNeedsMending);
    // After the drain, so that a blocked drain leaves a worker as it was.
    if (kubeadm && role === 'worker') await node.runKubeadm(scope);
    if (packages) await node.awaitPackageLock();
    await restartOn(node, 'target');
    if (reboots) await node.reboot();
  }
  let proved = await proveOrRemediate(node, 'target');
  const ranHooks = await node.hooks.afterUpgrade();
  if (node.needsApproval && !(await node.isApproved())) return rollBack(node.beginRollback());
  // A hook may have changed anything, and an approval may have taken days.
  if (ranHooks || node.needsApproval) proved = await proveOrRemediate(node, 'target');
  return returnToService(node, proved);
}

/** A retry of a node that is upgraded and serves, as after a failed soak, takes it down only if it fails its proof. */
async function proveAgain(node: NodeVisit): Promise<Outcome> {
  const proved = await node.prove('target').catch(async (error: unknown) => {
    const { kind, id = '' } = node.failureFrom(error);
    if (kind !== 'node-failed') throw error;
    await node.hooks.beforeDrain(false);
    node.noteChange();
    const remedies = node.escalationFor(id);
    if (remedies.length === 0) throw error;
    node.noteFailure(id);
    return proveOrRemediate(node, 'target', remedies);
  });
  return returnToService(node, proved);
}

async function returnToService(node: NodeVisit, proved: Versions): Promise<Outcome> {
  await node.uncordon(node.profile.leavesKubelet ? undefined : proved);
  const failure = await settle(node, 'upgraded');
  return failure
    ? { result: 'failed', failure, left: 'upgraded' }
    : { result: 'upgraded', mending: node.remediation, untested: node.untested };
}

/** The same steps as going forward, aimed at the snapshot. */
async function rollBack(
  node: NodeVisit,
  failure?: Failure,
): Promise<Extract<Outcome, { result: 'rolled-back' }>> {
  if (node.hasUnprovedControlPlane) await node.replaceControlPlane('snapshot');
  // Going back needs no API, which matters when the node has broken it.
  if (!node.drained && !(await node.hasApiDown())) await node.cordonAndDrain();
  await restartOn(node, 'snapshot');
  const proved = await proveOrRemediate(node, 'snapshot');
  await node.uncordon();
  return { result: 'rolled-back', ...proved, failure };
}

async function rollBackOnRequest(node: NodeVisit): Promise<Outcome> {
  await node.awaitSlotForRollback();
  await node.hooks.beforeDrain(node.exposure !== 'none');
  return { ...(await rollBack(node)), failure: await settle(node, 'rolled-back') };
}

async function restoreWorkerNode(node: NodeVisit): Promise<Outcome> {
  await adoptKubelet(node);
  await rollBack(node);
  return { result: 'upgraded', mending: node.remediation, untested: node.untested };
}

async function repair(node: NodeVisit): Promise<Outcome> {
  await node.stage();
  const { bearsOurCordon } = await node.takeBaseline();
  // Only its own cordon can a run lift.
  if (bearsOurCordon) await node.quarantine();
  await proveOrRemediate(node, 'current', node.profile.repair?.ladder);
  await node.uncordon();
  return { result: 'upgraded', mending: node.remediation, untested: node.untested };
}

async function restartOn(node: NodeVisit, files: 'target' | 'snapshot'): Promise<void> {
  if (node.profile.image) {
    await node.stageImage(files);
    return node.reboot();
  }
  await node.stopKubelet();
  await node.swapRuntime(files);
  await node.awaitRuntime();
  await node.startKubelet(files);
}

/** The mended node is then what a rollback aims at. */
async function remediateRuntime(node: NodeVisit): Promise<void> {
  node.noteFailure('runtime-not-restarted');
  await proveOrRemediate(node, 'current', node.escalationFor('runtime-not-restarted'));
  await node.uncordon();
  await node.acquireSlot();
  await node.takeBaseline();
}

/** What a node runs until its visit has changed it. */
const FILES_BEFORE: Record<Goal, FileSet> = {
  upgrade: 'snapshot',
  repair: 'snapshot',
  rollback: 'target',
  restore: 'current',
};

/** Carries out what domain/visit/recovery.ts decides. Whatever that is, run-visit.ts then sees that the kubelet runs. */
async function recover(node: NodeVisit, failure: Failure): Promise<Outcome> {
  try {
    // First, as it may be what has the API down. Until the node is proved, no other has built on it.
    const takesBack =
      node.hasUnprovedControlPlane && failure.kind === 'node-failed' && node.course !== 'back';
    if (takesBack) await node.replaceControlPlane('snapshot');

    // Nothing has taken the node out of service, and its proof would only fail for the addons' sake.
    if (failure.step === 'addons' && node.exposure === 'touched') node.exposure = 'none';

    const recovery = recoveryFor(node.course, failure.kind, node.extent);
    switch (recovery) {
      case 'roll-back':
        return await rollBack(node, failure);
      case 'return-to-service': {
        if (node.exposure === 'restarted' && !patched('return-restarted-to-service')) break;
        await node.reviveKubelet();
        const proved = await node.prove(FILES_BEFORE[node.goal]);
        await node.uncordon();
        if (takesBack) return { result: 'rolled-back', ...proved, failure };
        break;
      }
      case 'cordon':
        await node.quarantine();
        break;
      case 'leave':
        break;
      default:
        recovery satisfies never;
    }
  } catch (error) {
    const recoveryFailure = node.failureFrom(error);
    // It has failed its proof, so it takes no new pod even where the gate would not let it be drained.
    if (recoveryFailure.kind === 'blocked') await node.quarantine().catch(ignoreFailure);
    return { result: 'failed', failure, left: 'unproved', recoveryFailure };
  }

  if (node.exposure !== 'none') return { result: 'failed', failure, left: 'unproved' };
  await node.releaseSlot();
  return { result: 'failed', failure, left: node.leftUntouched, hasNewControlPlane: node.hasNewControlPlane };
}
