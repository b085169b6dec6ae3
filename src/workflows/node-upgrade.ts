import type { FileSet } from '../domain/host.ts';
import type { Assignment, Failure, Outcome } from '../domain/visit.ts';
import { NodeVisit } from './node-visit.ts';

export async function nodeUpgrade(assignment: Assignment): Promise<Outcome> {
  return new NodeVisit(assignment, 'upgrade').conduct(upgrade, recover);
}

/** A rollback that a person asked for. */
export async function nodeRollback(assignment: Assignment): Promise<Outcome> {
  return new NodeVisit(assignment, 'rollback').conduct(rollBack, recover);
}

async function upgrade(node: NodeVisit): Promise<Outcome> {
  const { role, snapshotsEtcd } = node.profile;

  const addons = await node.stage();
  await node.passGate();
  const { runtimeStale } = await node.takeBaseline();
  if (role === 'control-plane') {
    if (snapshotsEtcd) await node.snapshotEtcd();
    // kubeadm restarts the control plane through the runtime, and its health check needs a node in service.
    if (runtimeStale) await node.mendRuntime();
    await node.runKubeadm(addons);
  }
  await node.cordonAndDrain();
  // After the drain, so that a blocked drain leaves a worker as it was.
  if (role === 'worker') await node.runKubeadm(addons);
  await restartOn(node, 'target');
  return { result: 'upgraded' };
}

/** The same steps as going forward, aimed at the snapshot. */
async function rollBack(node: NodeVisit, failure?: Failure): Promise<Outcome> {
  // A node that is still drained needs no API to go back, which matters when it has broken the API.
  if (!node.drained) await node.cordonAndDrain();
  return { result: 'rolled-back', kubeletVersion: await restartOn(node, 'snapshot'), failure };
}

async function restartOn(node: NodeVisit, files: FileSet): Promise<string> {
  await node.stopKubelet();
  await node.startRuntime(files);
  await node.startKubelet(files);
  return returnToService(node, files);
}

/** The only way to an uncordon. Returns the version of the kubelet that was proved. */
async function returnToService(node: NodeVisit, files: FileSet): Promise<string> {
  const kubeletVersion = await node.prove(files);
  await node.uncordon();
  return kubeletVersion;
}

/** Only a verdict against the node rolls it back. Where we could not look, we change nothing more. */
async function recover(node: NodeVisit, failure: Failure): Promise<Outcome> {
  const upgrading = node.goal === 'upgrade';
  try {
    if (node.exposure === 'restarted' && failure.kind === 'node-failed' && upgrading) {
      return await rollBack(node, failure);
    }
    if (node.exposure === 'touched' && (failure.kind === 'node-failed' || failure.kind === 'blocked')) {
      await returnToService(node, upgrading ? 'snapshot' : 'target');
    }
  } catch (error) {
    return { result: 'failed', failure, left: 'unproved', recoveryFailure: node.failureFrom(error) };
  }

  if (node.exposure !== 'none') return { result: 'failed', failure, left: 'unproved' };
  await node.leaveGate();
  return { result: 'failed', failure, left: upgrading ? 'serving' : 'upgraded' };
}
