import { describeFileSet, type FileSet } from '../../domain/drivers/file-set.ts';
import { restoringOf, stepOf } from '../../domain/plan/node-plan.ts';
import { Escalation, escalationFor, needsDrain, REMEDIES, type Remedy } from '../../domain/visit/remedies.ts';
import type { Proved } from '../../domain/visit/visit.ts';
import { cordonAndDrain, hasApiDown } from './drain.ts';
import type { NodeVisit } from './node-visit.ts';
import { awaitRuntime, reboot, restartRuntime, startKubelet, stopKubelet } from './restart.ts';

/**
 * Proves the node. While the proof fails for a known cause, tries that cause's remedies, mildest first, each once and
 * each followed by the proof. `known` holds the remedies for failures that were found earlier.
 */
export async function proveOrRemediate(
  node: NodeVisit,
  files: FileSet,
  known: Remedy[] = [],
): Promise<Proved> {
  const escalation = new Escalation();
  escalation.add(known);
  let subject: string | undefined;
  let verdict: Error | undefined;

  for (;;) {
    try {
      const remedy = await applyFirst(node, escalation, subject);
      return await proveOnce(node, files, remedy);
    } catch (error) {
      const failure = node.failureFrom(error);
      // If a remedy is blocked, report the proof's last failure rather than the block.
      if (failure.kind === 'blocked' && node.canGoBack) throw verdict ?? error;
      // If the runtime will not start, roll back: stronger remedies would stop containers that a rollback keeps.
      if (failure.kind !== 'node-failed' || (failure.step === 'runtime' && node.canGoBack)) throw error;
      escalation.add(remediesFor(node, failure.id ?? ''));
      if (escalation.isSpent) throw error;
      node.noteFailure(failure.id);
      subject = failure.subject;
      verdict = error as Error;
    }
  }
}

/** After a remedy that needs no drain, the proof runs under the `mend` deadline, since the result shows sooner. */
export async function proveOnce(node: NodeVisit, files: FileSet, after?: Remedy): Promise<Proved> {
  const summary = `Prove the node on the ${describeFileSet(files)} files`;
  return (node.display.journal.after = await (after && !needsDrain(after)
    ? node.begin('prove', summary, 'mend').proveMildRemedy(node.assignment, files)
    : node.begin('prove', summary).prove(node.assignment, files)));
}

/** The remedies for this failure that the spec and the node's plan allow. */
export function remediesFor({ assignment: { spec, nodePlan } }: NodeVisit, failureId: string): Remedy[] {
  const remedies = escalationFor([failureId], spec.reboot !== 'never', nodePlan.restartStopsPods);
  return remedies.filter((remedy) => !stepOf(nodePlan, 'repair')?.keepsKubelet || !REMEDIES[remedy].restarts);
}

/** Tries the remedies in order, and returns the first one that could be applied. */
async function applyFirst(
  node: NodeVisit,
  escalation: Escalation,
  subject: string | undefined,
): Promise<Remedy | undefined> {
  for (let remedy = escalation.take(); remedy; remedy = escalation.take()) {
    if (await node.trying(remedy, () => apply(node, remedy, subject))) return remedy;
  }
  return undefined;
}

/** False if restarting the runtime would break the containers that must keep running. */
async function apply(node: NodeVisit, remedy: Remedy, subject: string | undefined): Promise<boolean> {
  const { edit, restarts } = REMEDIES[remedy];
  if (needsDrain(remedy) && !node.drained) await drainForRemedy(node);
  if (edit) {
    node.touch();
    await node.begin('mend', `Apply ${edit}`).applyEdit(node.assignment, edit, subject ?? null);
  }
  switch (restarts) {
    case undefined:
      return true;
    case 'machine':
      await reboot(node);
      return true;
    case 'kubelet':
      await stopKubelet(node);
      break;
    case 'runtime':
    case 'pods':
      if (!(await restartRuntime(node, restarts === 'pods'))) return false;
  }
  await awaitRuntime(node);
  await startKubelet(node, 'current');
  return true;
}

/** A restored control plane may have no API server yet, and its Lease is still the one from the etcd snapshot. */
async function drainForRemedy(node: NodeVisit): Promise<void> {
  if (restoringOf(node.nodePlan)?.controlPlane) {
    if (await hasApiDown(node)) return;
    await reclaimCluster(node);
  }
  await cordonAndDrain(node);
}

export async function reclaimCluster(node: NodeVisit): Promise<void> {
  await node
    .begin('gate', 'Take the Lease again after the restore', 'restore')
    .reclaimCluster(node.assignment);
}
