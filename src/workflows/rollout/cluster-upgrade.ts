import {
  ApplicationFailure,
  CancellationScope,
  makeContinueAsNewFunc,
  workflowInfo,
} from '@temporalio/workflow';
import { OPERATIONS } from '../../domain/operations/index.ts';
import { migratePlan } from '../../domain/plan/format-1.ts';
import type { Plan } from '../../domain/plan/plan.ts';
import { pack } from '../../domain/rollout/packing.ts';
import { recordRemains } from '../../domain/rollout/rollout.ts';
import { nextMove } from '../../domain/rollout/schedule.ts';
import { describeLeftEmulation } from '../../domain/rollout/soak.ts';
import type { Status } from '../../domain/rollout/status.ts';
import {
  HISTORY_FORMAT,
  LEASE_DELETED,
  type UpgradeMemo,
  type UpgradeRequest,
} from '../../domain/rollout/workflow.ts';
import { historyIsLong } from '../history.ts';
import { cleanUp, releaseCluster } from './clean-up.ts';
import { runClusterStep } from './cluster-steps.ts';
import { RolloutController } from './controller.ts';

type Ending = Pick<Status, 'state' | 'reason' | 'remains'>;

export async function clusterUpgrade(stored: UpgradeRequest): Promise<Ending> {
  const request: UpgradeRequest = { ...stored, format: HISTORY_FORMAT, plan: migratePlan(stored.plan) };
  const controller = new RolloutController(request);
  controller.listen();
  // A Temporal cancel is treated as an abort, which still has to run activities.
  return CancellationScope.nonCancellable(async () => {
    while (controller.rollout.stage !== 'ended') {
      if (historyIsLong()) await continueAsNew(request, controller);
      await advance(controller, request);
      controller.publish();
    }
    await controller.finishNotifying();
    const { state, reason, remains } = controller.status();
    if (state === 'failed') throw ApplicationFailure.nonRetryable(reason, 'superseded');
    return { state, reason, remains };
  });
}

/** Each call does one small piece of the rollout: take the Lease, stage nodes, start a visit, or clean up. */
async function advance(controller: RolloutController, request: UpgradeRequest): Promise<void> {
  const { spec, plan } = request;
  const { task, visits, clusterSteps, rollout } = controller;
  if (rollout.stage === 'claiming') return controller.claimCluster();
  if (rollout.stage === 'cleaning') return cleanUp(task, request, visits, rollout);

  const move = nextMove(
    visits,
    rollout,
    { ...spec, mindsBudgets: plan.mindsBudgets, clusterSteps },
    Date.now(),
  );
  switch (move.kind) {
    case 'leg':
      rollout.leg = move.leg;
      return;
    case 'cluster-step': {
      const grown = await runClusterStep(move.phase, controller.clusterStepContext);
      // The CLI reads the plan from the run's input, so an extended plan needs a new run.
      if (grown) await continueAsNew({ ...request, plan: grown }, controller);
      return;
    }
    case 'stage':
      return controller.stage(move.visits);
    case 'start':
      return controller.start(move.visit, move.goal);
    case 'window':
      return controller.findWindow(move.lengthMs);
    case 'consult':
      return controller.consultBudgets(move.candidates, move.active);
    case 'wait':
      return controller.waitForNews(move.forApprovalOf, move.untilMs);
    case 'finish':
      return finish(controller, plan);
  }
}

async function finish({ task, visits, rollout }: RolloutController, plan: Plan): Promise<void> {
  const emulation = describeLeftEmulation(visits, rollout);
  if (emulation) recordRemains(rollout, emulation);
  // The Lease was deleted, not taken over, so no other upgrade will remove the taints.
  if (rollout.lost === LEASE_DELETED && OPERATIONS[plan.purpose].taintsNodes)
    return releaseCluster(task, rollout);
  // After a lost Lease, skip the clean-up: the nodes may belong to another upgrade now.
  rollout.stage = rollout.lost === undefined ? 'cleaning' : 'ended';
}

/** No signal is lost, since handlers write into the rollout. Visits keep running, and report by workflow id. */
async function continueAsNew(request: UpgradeRequest, controller: RolloutController): Promise<never> {
  await controller.finishSignalling();
  const { memo: carried, typedSearchAttributes } = workflowInfo();
  // The next run's input has the current format, even if this run's input was older.
  const { upgrade } = (carried ?? {}) as Partial<UpgradeMemo>;
  const memo = upgrade ? { ...carried, upgrade: { ...upgrade, format: request.format } } : carried;
  const next = makeContinueAsNewFunc<typeof clusterUpgrade>({ memo, typedSearchAttributes });
  return next({ ...request, rollout: pack(controller.rollout) });
}
