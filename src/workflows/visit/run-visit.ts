/** The workflow of a visit: its steps, recovery from a failure, and the report of how it ended. */
import { CancellationScope, CancelledFailure, getExternalWorkflowHandle } from '@temporalio/workflow';
import type { Goal } from '../../domain/operations/index.ts';
import { migrateTask } from '../../domain/plan/format-1.ts';
import { visitStepsOf } from '../../domain/visit/visit-steps.ts';
import type { Assignment, Failure, Outcome } from '../../domain/visit/visit.ts';
import { activitiesFor, ignoreFailure } from '../activities.ts';
import { reportSignal, warnSignal } from '../messages.ts';
import { NodeVisit } from './node-visit.ts';
import { recover } from './recovery.ts';
import { reviveKubelet } from './restart.ts';
import { releaseSlot } from './slot.ts';
import { runSteps } from './steps.ts';

// The Web UI shows a workflow's type, so each goal has its own type.
export const nodeUpgrade = (assignment: Assignment): Promise<Outcome> => runVisit('upgrade', assignment);
export const nodeRepair = (assignment: Assignment): Promise<Outcome> => runVisit('repair', assignment);
export const nodeRollback = (assignment: Assignment): Promise<Outcome> => runVisit('rollback', assignment);
export const nodeRestore = (assignment: Assignment): Promise<Outcome> => runVisit('restore', assignment);
export const nodePatch = (assignment: Assignment): Promise<Outcome> => runVisit('patch', assignment);
export const nodeReboot = (assignment: Assignment): Promise<Outcome> => runVisit('reboot', assignment);
export const nodeRun = (assignment: Assignment): Promise<Outcome> => runVisit('run', assignment);
export const nodeRenewal = (assignment: Assignment): Promise<Outcome> => runVisit('renewal', assignment);
export const nodeRotation = (assignment: Assignment): Promise<Outcome> => runVisit('rotation', assignment);
export const nodeMigration = (assignment: Assignment): Promise<Outcome> => runVisit('migration', assignment);

/** Runs the visit to its end even if it is cancelled, and reports the outcome to the upgrade workflow. */
async function runVisit(goal: Goal, stored: Assignment): Promise<Outcome> {
  const assignment = migrateTask(stored);
  const visitSteps = visitStepsOf(goal, assignment);
  const node = new NodeVisit(assignment, visitSteps);
  const { upgradeId, index, round, warnsEarly, keepsJournal } = assignment;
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
    const wasStopped = error instanceof CancelledFailure && !node.control.cancelled && node.course !== 'back';
    return wasStopped && unchanged ? { result: 'deferred' } : recovered;
  }

  return CancellationScope.nonCancellable(async () => {
    const ending =
      (await runSteps(node, visitSteps.steps, node.operation.files).catch(afterError)) ?? node.succeeded();
    const outcome = await node.hooks.runOwedHooks(await concluded(node, ending));
    node.display.showOutcome(node.assignment, outcome);
    await upgrade.signal(reportSignal, { index, round, outcome, idleMs: node.idleMs }).catch(ignoreFailure);
    if (keepsJournal && (outcome.result === 'failed' || outcome.result === 'rolled-back')) {
      const activities = activitiesFor(
        node.assignment.spec,
        'cleanup',
        'Report the failure or rollback on the Node',
      );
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
  await releaseSlot(node);
  node.display.noteCordon(false);
  return { result: 'gone' };
}

/** Runs for every failed visit, after its recovery. If the kubelet cannot be started, adds that to the failure. */
async function withKubeletRunning(node: NodeVisit, failure: Failure): Promise<Failure> {
  try {
    await reviveKubelet(node);
    return failure;
  } catch (error) {
    const news = `its kubelet may still be stopped: ${node.failureFrom(error).message}`;
    return { ...failure, seen: [...(failure.seen ?? []), news] };
  }
}

/** A restarted machine that still answers does not count as gone: it would register again, unproved and uncordoned. */
function hasLeft({ exposure }: NodeVisit, { id, cause }: Failure): boolean {
  return id === 'node-left' && (cause === undefined || exposure !== 'restarted');
}
