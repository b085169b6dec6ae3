/** The steps that prove a node before it returns to service. */
import { getExternalWorkflowHandle, patched } from '@temporalio/workflow';
import type { FileSet } from '../../domain/drivers/file-set.ts';
import type { StepOf } from '../../domain/plan/steps.ts';
import { ignoreFailure } from '../activities.ts';
import { askSignal } from '../messages.ts';
import { uncordon } from './drain.ts';
import type { NodeVisit } from './node-visit.ts';
import { takeBaseline } from './prepare.ts';
import { proveOnce, proveOrRemediate, remediesFor } from './remediation.ts';
import { acquireSlot } from './slot.ts';

export async function proveNode(node: NodeVisit, files: FileSet): Promise<void> {
  node.proved = await proveOrRemediate(node, files);
}

export async function proveAfterWaits(node: NodeVisit): Promise<void> {
  if (node.hooks.has('afterUpgrade') || node.needsApproval) await proveNode(node, 'target');
}

export async function proveInService(node: NodeVisit): Promise<void> {
  node.proved = await proveOnce(node, 'target').catch(async (error: unknown) => {
    const { kind, id = '' } = node.failureFrom(error);
    if (kind !== 'node-failed') throw error;
    await node.hooks.beforeDrain(false);
    node.noteChange();
    const remedies = remediesFor(node, id);
    if (remedies.length === 0) throw error;
    node.noteFailure(id);
    return proveOrRemediate(node, 'target', remedies);
  });
}

export async function repair(node: NodeVisit, { failures, escalation }: StepOf<'repair'>): Promise<void> {
  for (const id of failures) node.noteFailure(id);
  node.proved = await proveOrRemediate(node, 'current', escalation);
}

/** Restarts a stale or dead runtime first, then takes a new baseline, so a rollback returns to a working node. */
export async function remediateRuntime(node: NodeVisit): Promise<void> {
  if (!node.start?.runtimeNeedsMending) return;
  node.noteFailure('runtime-not-restarted');
  await proveOrRemediate(node, 'current', remediesFor(node, 'runtime-not-restarted'));
  await uncordon(node);
  await acquireSlot(node);
  await takeBaseline(node);
}

export async function awaitAddons(node: NodeVisit): Promise<void> {
  if (!patched('await-addons')) return;
  const summary = 'Wait until CoreDNS and kube-proxy are rolled out and ready';
  node.untestedAddons = await node.abortable(() =>
    node.begin('addons', summary, 'workloads', node.assignment.spec).awaitAddons(node.assignment),
  );
}

/** Waits for the operator's approval. False if the operator asks for a rollback instead. */
export async function isApproved(node: NodeVisit): Promise<boolean> {
  const { upgradeId, index } = node.assignment;
  node.show('approval', "The node is proved, and waits for the approve signal on the operation's workflow");
  await getExternalWorkflowHandle(upgradeId)
    .signal(askSignal, { index, round: node.firstRound })
    .catch(ignoreFailure);
  const answer = await node.idling(() => node.control.awaitApproval());
  // The wait may have ended because a take-over aborted this upgrade, so check the Lease.
  const activities = node.begin(
    'approval',
    'Check that this operation still holds the Lease',
    'uncordon',
    node.assignment.spec,
  );
  await activities.confirmLease(node.assignment);
  return answer;
}
