import type { FileSet } from '../../domain/drivers/host.ts';
import { Escalation, needsDrain, REMEDIES, type Remedy } from '../../domain/visit/remedies.ts';
import type { Versions } from '../../domain/visit/visit.ts';
import type { NodeVisit } from './node-visit.ts';

/**
 * Proves the node. While that fails for a known cause, tries its remedies, mildest first, each once and each
 * followed by the proof. `known` are the remedies for what was found before.
 */
export async function proveOrRemediate(
  node: NodeVisit,
  files: FileSet,
  known: Remedy[] = [],
): Promise<Versions> {
  const escalation = new Escalation();
  escalation.add(known);
  let subject: string | undefined;
  let verdict: Error | undefined;

  for (;;) {
    try {
      const remedy = await applyFirst(node, escalation, subject);
      return await node.prove(files, remedy);
    } catch (error) {
      const failure = node.failureFrom(error);
      // A remedy that cannot be tried leaves the last verdict standing.
      if (failure.kind === 'blocked' && node.canGoBack) throw verdict ?? error;
      // Climbing on from a runtime that will not start would stop containers that a rollback can keep.
      if (failure.kind !== 'node-failed' || (failure.step === 'runtime' && node.canGoBack)) throw error;
      escalation.add(node.escalationFor(failure.id ?? ''));
      if (escalation.isSpent) throw error;
      node.noteFailure(failure.id);
      subject = failure.subject;
      verdict = error as Error;
    }
  }
}

/** Takes remedies off the ladder until one applies. */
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

/** False where the runtime cannot be restarted under its containers. */
async function apply(node: NodeVisit, remedy: Remedy, subject: string | undefined): Promise<boolean> {
  const { edit, restarts } = REMEDIES[remedy];
  if (needsDrain(remedy) && !node.drained) await drainForRemedy(node);
  if (edit) await node.applyEdit(edit, subject);
  switch (restarts) {
    case undefined:
      return true;
    case 'machine':
      await node.reboot();
      return true;
    case 'kubelet':
      await node.stopKubelet();
      break;
    case 'runtime':
    case 'pods':
      if (!(await node.restartRuntime(restarts === 'pods'))) return false;
  }
  await node.awaitRuntime();
  await node.startKubelet('current');
  return true;
}

/** A restored control plane may have no API yet, and its Lease is still that of the snapshot. */
async function drainForRemedy(node: NodeVisit): Promise<void> {
  if (node.profile.restore?.controlPlane) {
    if (await node.hasApiDown()) return;
    await reclaimCluster(node);
  }
  await node.cordonAndDrain();
}

export async function reclaimCluster(node: NodeVisit): Promise<void> {
  await node
    .begin('gate', 'Take the Lease back from the restored data', 'restore')
    .reclaimCluster(node.assignment);
}
