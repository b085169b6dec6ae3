import type { FileSet } from '../domain/host.ts';
import { ladderFor } from '../domain/remedies.ts';
import type { Assignment, Failure, Outcome } from '../domain/visit.ts';
import { proveOrMend } from './mending.ts';
import { NodeVisit } from './node-visit.ts';

export async function nodeUpgrade(assignment: Assignment): Promise<Outcome> {
  return new NodeVisit(assignment, 'upgrade').conduct(upgrade, recover);
}

/** What `doctor --fix` does to a node. */
export async function nodeRepair(assignment: Assignment): Promise<Outcome> {
  return new NodeVisit(assignment, 'repair').conduct(repair, recover);
}

/** A rollback that a person asked for. */
export async function nodeRollback(assignment: Assignment): Promise<Outcome> {
  return new NodeVisit(assignment, 'rollback').conduct(rollBack, recover);
}

async function upgrade(node: NodeVisit): Promise<Outcome> {
  const { role, kubeadm, snapshotsEtcd, reboots } = node.profile;

  const addons = await node.stage();
  await node.passGate();
  const { runtimeNeedsMending } = await node.takeBaseline();
  if (snapshotsEtcd) await node.snapshotEtcd();
  if (kubeadm && role === 'control-plane') {
    // kubeadm restarts the control plane through the runtime, and its health check needs a node in service.
    if (runtimeNeedsMending) await mendRuntime(node);
    await node.runKubeadm(addons);
  }
  await node.cordonAndDrain();
  // After the drain, so that a blocked drain leaves a worker as it was.
  if (kubeadm && role === 'worker') await node.runKubeadm(addons);
  await restartOn(node, 'target');
  if (reboots) await node.reboot();
  await proveOrMend(node, 'target');
  await node.uncordon();
  return { result: 'upgraded', mending: node.mending };
}

/** The same steps as going forward, aimed at the snapshot. */
async function rollBack(node: NodeVisit, failure?: Failure): Promise<Outcome> {
  // A node that is still drained needs no API to go back, which matters when it has broken the API.
  if (!node.drained) await node.cordonAndDrain();
  await restartOn(node, 'snapshot');
  const proved = await proveOrMend(node, 'snapshot');
  await node.uncordon();
  return { result: 'rolled-back', ...proved, failure };
}

async function repair(node: NodeVisit): Promise<Outcome> {
  await node.stage();
  const { bearsOurCordon } = await node.takeBaseline();
  // Only its own cordon can a run lift.
  if (bearsOurCordon) await node.quarantine();
  await proveOrMend(node, 'current', node.profile.repair?.ladder);
  await node.uncordon();
  return { result: 'upgraded', mending: node.mending };
}

async function restartOn(node: NodeVisit, files: FileSet): Promise<void> {
  await node.stopKubelet();
  await node.swapRuntime(files);
  await node.awaitRuntime();
  await node.startKubelet(files);
}

/** The mended node is then what a rollback aims at. */
async function mendRuntime(node: NodeVisit): Promise<void> {
  node.noteFailure('runtime-not-restarted');
  await proveOrMend(node, 'current', ladderFor(['runtime-not-restarted'], false));
  await node.uncordon();
  await node.passGate();
  await node.takeBaseline();
}

/** Only a verdict against the node rolls it back. Where we could not look, we change nothing more. */
async function recover(node: NodeVisit, failure: Failure): Promise<Outcome> {
  const forward = node.goal !== 'rollback';
  const isVerdict = failure.kind === 'node-failed' || failure.kind === 'blocked';
  try {
    if (node.profile.repair?.isBroken) {
      if (isVerdict && node.exposure !== 'none') await node.quarantine();
    } else if (node.exposure === 'restarted' && failure.kind === 'node-failed' && forward) {
      return await rollBack(node, failure);
    } else if (node.exposure === 'touched' && isVerdict) {
      await node.prove(forward ? 'snapshot' : 'target');
      await node.uncordon();
    }
  } catch (error) {
    return { result: 'failed', failure, left: 'unproved', recoveryFailure: node.failureFrom(error) };
  }

  if (node.exposure !== 'none') return { result: 'failed', failure, left: 'unproved' };
  await node.leaveGate();
  return { result: 'failed', failure, left: forward ? 'serving' : 'upgraded' };
}
