/** The steps that take a node out of service, and return it. */
import { patched } from '@temporalio/workflow';
import type { StepOf } from '../../domain/plan/steps.ts';
import type { Versions } from '../../domain/visit/visit.ts';
import type { NodeVisit } from './node-visit.ts';
import { waitForSlot } from './slot.ts';

export async function drain(node: NodeVisit, { keepsPods }: StepOf<'drain'>): Promise<void> {
  await cordonAndDrain(node, keepsPods && !node.start?.isFull && !node.start?.runtimeNeedsMending);
}

export async function drainIfFull(node: NodeVisit): Promise<void> {
  if (node.start?.isFull) await cordonAndDrain(node);
}

export async function drainUnlessApiDown(node: NodeVisit): Promise<void> {
  if (!node.drained && !(await hasApiDown(node))) await cordonAndDrain(node);
}

export async function cordonAndDrain(node: NodeVisit, keepsPods = false): Promise<void> {
  const mayDefer = node.assignment.mayDefer === true && node.exposure === 'none';
  const mayBeBroken =
    node.exposure === 'restarted' ||
    node.course === 'broken' ||
    // The usual reason for a rollback is that the node has broken since its proof.
    (node.control.goingBack && patched('going-back-may-be-broken'));
  node.drained = await node.abortable(async () => {
    if (!node.mayHoldSlot) await waitForSlot(node);
    node.stopIfLate();
    node.touch();
    const departure = await node.begin('drain', 'Cordon', 'gate').cordon(node.assignment);
    node.departure ??= departure;
    node.display.noteCordon(true);
    if (keepsPods && !mayBeBroken) return false;
    const activities = node.begin('drain', 'Evict pods and wait for their volumes');
    if (mayBeBroken) return activities.drainIfAble(node.assignment);
    await activities.drain(node.assignment, mayDefer);
    return true;
  });
}

export async function hasApiDown(node: NodeVisit): Promise<boolean> {
  if (node.nodePlan.role !== 'control-plane' || node.exposure !== 'restarted') return false;
  return node.begin('drain', 'Check whether the API is up for a drain').hasApiDown(node.assignment);
}

export async function adoptCordon(node: NodeVisit): Promise<void> {
  if (node.start?.bearsOurCordon) await quarantine(node);
}

export async function quarantine(node: NodeVisit): Promise<void> {
  node.touch();
  await node
    .begin('drain', 'Cordon a node that is already unavailable', 'uncordon')
    .quarantine(node.assignment);
  node.display.noteCordon(true);
}

/** Call this only after the node has passed a proof. */
export async function uncordon(node: NodeVisit, upgradedTo?: Versions): Promise<void> {
  await node.begin('uncordon', 'Return the node to service').uncordon(node.assignment, upgradedTo);
  node.display.noteCordon(false);
  node.noteInService();
}
