/** The steps that wait for a disruption slot (a place within maxUnavailable) and for the health gates. */
import { ignoreFailure } from '../activities.ts';
import type { NodeVisit } from './node-visit.ts';

export async function acquireSlot(node: NodeVisit): Promise<void> {
  await node.control.unless(['hold', 'abort'], () => waitForSlot(node));
}

export async function awaitHealthGates(node: NodeVisit): Promise<void> {
  if (node.assignment.spec.gates) await node.control.unless(['hold', 'abort'], () => waitForHealth(node));
}

/**
 * A rollback takes a slot before its `beforeDrain` hooks, which take the node out of service too. It runs even in a
 * halt, and waits for the health gates only when many nodes are rolled back.
 */
export async function acquireRollbackSlot(node: NodeVisit): Promise<void> {
  const { isOneOfMany, spec } = node.assignment;
  const heedsHealth = isOneOfMany === true && spec.gates !== undefined;
  if (node.exposure !== 'none' || !(heedsHealth || node.hooks.has('beforeDrain'))) return;
  await waitForSlot(node);
  if (heedsHealth) await node.control.unlessAborted(() => waitForHealth(node));
}

/** A failed release is ignored: the next visit that the stale slot blocks removes it. */
export async function releaseSlot(node: NodeVisit): Promise<void> {
  if (!node.mayHoldSlot) return;
  const activities = node.begin('gate', 'Release its disruption slot', 'uncordon');
  await activities.leaveGate(node.assignment).catch(ignoreFailure);
}

export async function waitForSlot(node: NodeVisit): Promise<void> {
  node.mayHoldSlot = true;
  await node.control.waitForSlot(() =>
    node.begin('gate', 'Wait until the cluster can spare the node').passGate(node.assignment),
  );
}

async function waitForHealth(node: NodeVisit): Promise<void> {
  await node.begin('health', 'Wait until the health gates pass').awaitHealth(node.assignment);
}
