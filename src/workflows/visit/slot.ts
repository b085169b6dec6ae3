/** A node's place within maxUnavailable, and the operator's health gates. */
import { ignoreFailure } from '../activities.ts';
import { NodeVisit } from './node-visit.ts';

export async function acquireSlot(node: NodeVisit): Promise<void> {
  await node.control.unless(['hold', 'abort'], () => waitForSlot(node));
}

export async function awaitHealthGates(node: NodeVisit): Promise<void> {
  if (node.assignment.spec.gates) await node.control.unless(['hold', 'abort'], () => waitForHealth(node));
}

/** A rollback's hooks take its node out too. It goes ahead in a halt, and only one of many heeds the health gates. */
export async function acquireRollbackSlot(node: NodeVisit): Promise<void> {
  const { isOneOfMany, spec } = node.assignment;
  const heedsHealth = isOneOfMany === true && spec.gates !== undefined;
  if (node.exposure !== 'none' || !(heedsHealth || node.hooks.has('beforeDrain'))) return;
  await waitForSlot(node);
  if (heedsHealth) await node.control.unlessAborted(() => waitForHealth(node));
}

/** A slot that cannot be released ends with the visit: the next one that it is in the way of removes it. */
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
