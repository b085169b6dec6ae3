/** What every visit has around its steps: recovery from a failure, and the report of how it ended. */
import { CancellationScope, CancelledFailure, getExternalWorkflowHandle } from '@temporalio/workflow';
import type { Failure, Outcome } from '../../domain/visit/visit.ts';
import { activitiesFor, ignoreFailure } from '../activities.ts';
import { reportSignal, warnSignal } from '../messages.ts';
import type { NodeVisit } from './node-visit.ts';

type Work = (node: NodeVisit) => Promise<Outcome>;
type Recovery = (node: NodeVisit, failure: Failure) => Promise<Outcome>;

/** Runs the visit to its end, whoever cancels it, and reports every outcome to the cluster's workflow. */
export async function runVisit(node: NodeVisit, work: Work, recover: Recovery): Promise<Outcome> {
  const { upgradeId, index, round, warnsEarly, keepsJournal } = node.assignment;
  const upgrade = getExternalWorkflowHandle(upgradeId);
  node.listen();

  async function afterError(error: unknown): Promise<Outcome> {
    const failure = node.failureFrom(error);
    if (hasLeft(node, failure)) return { result: 'failed', failure, left: 'unproved' };
    node.beginRollback();
    if (warnsEarly && failure.kind === 'node-failed')
      await upgrade.signal(warnSignal, { index, round }).catch(ignoreFailure);
    const recovered = await recover(node, failure);
    const unchanged = node.exposure === 'none' || node.assignment.leftAs === 'unproved';
    if (failure.id === 'drain-deferred' && unchanged) return { result: 'deferred', isPostponed: true };
    const wasStopped =
      error instanceof CancelledFailure && !node.control.cancelled && node.goal !== 'rollback';
    return wasStopped && unchanged ? { result: 'deferred' } : recovered;
  }

  return CancellationScope.nonCancellable(async () => {
    const ending = await work(node).catch(afterError);
    const outcome = await node.hooks.makeGood(await concluded(node, ending));
    node.display.showOutcome(node.assignment, outcome);
    await upgrade.signal(reportSignal, { index, round, outcome, idleMs: node.idleMs }).catch(ignoreFailure);
    if (keepsJournal && (outcome.result === 'failed' || outcome.result === 'rolled-back')) {
      const activities = activitiesFor(node.assignment.spec, 'cleanup', 'Say so on the Node');
      await activities.reportSetback(node.assignment, outcome).catch(ignoreFailure);
    }
    return outcome;
  });
}

async function concluded(node: NodeVisit, outcome: Outcome): Promise<Outcome> {
  if (outcome.result !== 'failed') return outcome;
  if (!hasLeft(node, outcome.recoveryFailure ?? outcome.failure)) {
    const failure = await withKubeletRunning(node, outcome.failure);
    return { ...outcome, failure, departure: outcome.left === 'serving' ? undefined : node.departure };
  }
  await node.releaseSlot();
  node.display.noteCordon(false);
  return { result: 'gone' };
}

/** Every failed visit comes here, whatever its recovery has done. Returns the failure with any news of the kubelet. */
async function withKubeletRunning(node: NodeVisit, failure: Failure): Promise<Failure> {
  try {
    await node.reviveKubelet();
    return failure;
  } catch (error) {
    const news = `its kubelet may still be stopped: ${node.failureFrom(error).message}`;
    return { ...failure, seen: [...(failure.seen ?? []), news] };
  }
}

/** A machine that still answers would register again, unproved and with no cordon. */
function hasLeft({ exposure }: NodeVisit, { id, cause }: Failure): boolean {
  return id === 'node-left' && (cause === undefined || exposure !== 'restarted');
}
