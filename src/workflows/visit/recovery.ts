/** Runs the recovery that domain/visit/recovery.ts chooses. run-visit.ts then makes sure that the kubelet runs. */
import { patched } from '@temporalio/workflow';
import { recoveryFor, type Recovery } from '../../domain/visit/recovery.ts';
import type { Failure, Outcome } from '../../domain/visit/visit.ts';
import { ignoreFailure } from '../activities.ts';
import { proveMember } from '../etcd/steps.ts';
import { quarantine, uncordon } from './drain.ts';
import type { NodeVisit } from './node-visit.ts';
import { proveOnce } from './remediation.ts';
import { reviveKubelet } from './restart.ts';
import { releaseSlot } from './slot.ts';
import { rollBack, undoControlPlane } from './steps.ts';

/** If a recovery returns no outcome, the visit ends as failed. */
const RECOVERIES: Record<
  Recovery,
  (node: NodeVisit, failure: Failure) => Promise<Outcome | undefined> | Outcome | undefined
> = {
  async 'roll-back'(node, failure) {
    await rollBack(node);
    return node.rolledBack(failure);
  },
  async 'undo-control-plane'(node, failure) {
    await undoControlPlane(node);
    await returnToService(node);
    return node.rolledBack(failure);
  },
  async 'return-to-service'(node) {
    if (node.exposure !== 'restarted' || patched('return-restarted-to-service')) await returnToService(node);
    return undefined;
  },
  async 'prove-member'(node, failure) {
    if (!patched('prove-unswapped-member')) return undefined;
    await proveMember(node, 'snapshot');
    return { result: 'failed', failure, left: 'serving' };
  },
  'stay-in-service': (node) => void (node.exposure = 'none'),
  cordon: (node) => quarantine(node).then(() => undefined),
  leave: () => undefined,
  'give-up': (_, failure) => ({ result: 'failed', failure, left: 'unproved' }),
};

export async function recover(node: NodeVisit, failure: Failure): Promise<Outcome> {
  try {
    const outcome = await RECOVERIES[recoveryFor(node.course, failure, node.extent)](node, failure);
    if (outcome) return outcome;
  } catch (error) {
    const recoveryFailure = node.failureFrom(error);
    // The node failed its proof, so cordon it even though the recovery was blocked, as when no slot is free.
    if (recoveryFailure.kind === 'blocked' && node.nodePlan.role !== 'etcd')
      await quarantine(node).catch(ignoreFailure);
    return { result: 'failed', failure, left: 'unproved', recoveryFailure };
  }

  const isOneWay = (node.course === 'one-way' && node.exposure === 'restarted') || undefined;
  if (node.exposure !== 'none') return { result: 'failed', failure, left: 'unproved', isOneWay };
  await releaseSlot(node);
  return { result: 'failed', failure, left: node.leftUntouched, hasNewControlPlane: node.hasNewControlPlane };
}

async function returnToService(node: NodeVisit): Promise<void> {
  await reviveKubelet(node);
  node.proved = await proveOnce(node, node.operation.filesBefore);
  await uncordon(node);
}
