/** The steps after the uncordon, during which the visit still holds its slot. */
import { CancelledFailure, patched } from '@temporalio/workflow';
import type { FileSet } from '../../domain/drivers/file-set.ts';
import type { Step } from '../../domain/plan/steps.ts';
import { withDeadline } from '../../domain/spec.ts';
import type { Failure, Outcome } from '../../domain/visit/visit.ts';
import type { NodeVisit } from './node-visit.ts';

/** A failure here halts the rollout, and does not roll the node back. */
export async function watchInService(node: NodeVisit, _: Step, files: FileSet): Promise<Outcome | undefined> {
  if (files === 'snapshot') return node.rolledBack(await watch(node, 'rolled-back'));
  const failure = await watch(node, 'upgraded');
  return failure && { result: 'failed', failure, left: 'upgraded' };
}

async function watch(node: NodeVisit, result: 'upgraded' | 'rolled-back'): Promise<Failure | undefined> {
  try {
    await node.hooks.afterUncordon(result);
    await awaitWorkloads(node);
    await proveDns(node);
    if (result === 'upgraded') await soak(node);
    return undefined;
  } catch (error) {
    return error instanceof CancelledFailure && !node.control.cancelled ? undefined : node.failureFrom(error);
  }
}

async function awaitWorkloads(node: NodeVisit): Promise<void> {
  const { departure, assignment } = node;
  if (!departure || departure.workloads.length === 0) return;
  await node.control.unlessRecalled(() =>
    node
      .begin('workloads', 'Wait until the evicted workloads are ready again')
      .awaitWorkloads(assignment, departure),
  );
}

/** Proves cluster DNS now if the node's own drain kept DNS down during the proof. */
async function proveDns(node: NodeVisit): Promise<void> {
  const proved = node.display.journal.after;
  if (!proved?.awaitsDns || !patched('prove-dns')) return;
  await node.control.unlessRecalled(async () => {
    if (await node.begin('prove', 'Prove that its pods reach cluster DNS').proveDns(node.assignment))
      proved.untested = proved.untested?.filter((what) => what !== 'dns');
  });
}

async function soak(node: NodeVisit): Promise<void> {
  const { assignment, control } = node;
  if (!assignment.scheduling.isCanary || assignment.spec.soakMs === undefined) return;
  // The soak runs until its deadline, so the deadline is set to the soak's length.
  const spec = withDeadline(assignment.spec, 'prove', assignment.spec.soakMs);
  const activities = node.begin('soak', 'Watch the canary node in service', 'prove', spec);
  await node.idling(() => control.unlessRecalled(() => activities.soak({ ...assignment, spec })));
}
