import {
  ApplicationFailure,
  CancellationScope,
  makeContinueAsNewFunc,
  workflowInfo,
} from '@temporalio/workflow';
import { isEnding, pack, recordStagingGroup } from '../../domain/rollout/rollout.ts';
import { nextMove } from '../../domain/rollout/schedule.ts';
import type { Status } from '../../domain/rollout/status.ts';
import { LEASE_DELETED, type UpgradeRequest } from '../../domain/rollout/workflow.ts';
import { cleanUp, releaseCluster } from './clean-up.ts';
import { RolloutController } from './controller.ts';

/** Far below Temporal's limits, so that a new worker replays a run in a moment. */
const EVENTS_PER_RUN = 1000;

type Ending = Pick<Status, 'state' | 'reason' | 'remains'>;

export async function clusterUpgrade(request: UpgradeRequest): Promise<Ending> {
  const controller = new RolloutController(request);
  controller.listen();
  // Temporal's cancel means abort, which has work of its own to do.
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

/** Takes the Lease, stages every node, visits them, and cleans up: one small piece of that for each call. */
async function advance(controller: RolloutController, request: UpgradeRequest): Promise<void> {
  const { spec, plan } = request;
  const { visits, rollout } = controller;
  if (rollout.stage === 'claiming') return controller.claimCluster();
  if (rollout.stage === 'cleaning') return cleanUp(controller.task, request, visits, rollout);

  const move = nextMove(visits, rollout, { ...spec, mindsBudgets: plan.mindsBudgets }, Date.now());
  switch (move.kind) {
    case 'leg':
      recordStagingGroup(rollout, move.first);
      return;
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
      return finish(controller, request);
  }
}

async function finish(controller: RolloutController, request: UpgradeRequest): Promise<void> {
  const { rollout } = controller;
  const { newestNodeAtMs } = request.plan;
  if (newestNodeAtMs !== undefined && !rollout.hasAllNodes && !isEnding(rollout)) {
    // Readers find a plan in the input of a run, so one that has grown needs a new run.
    const plan = await controller.addNewNodes(newestNodeAtMs);
    if (plan) await continueAsNew({ ...request, plan }, controller);
    return;
  }
  // With its Lease deleted, no other upgrade is there to remove the taints.
  if (rollout.lost === LEASE_DELETED && newestNodeAtMs !== undefined)
    return releaseCluster(controller.task, rollout);
  // What belongs to another upgrade by now is not ours to clean up.
  rollout.stage = rollout.lost === undefined ? 'cleaning' : 'ended';
}

function historyIsLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > EVENTS_PER_RUN;
}

/** Handlers write straight into the rollout, so it carries every signal over. Visits go on, and report by id. */
async function continueAsNew(request: UpgradeRequest, controller: RolloutController): Promise<never> {
  await controller.finishSignalling();
  const { memo, typedSearchAttributes } = workflowInfo();
  const next = makeContinueAsNewFunc<typeof clusterUpgrade>({ memo, typedSearchAttributes });
  return next({ ...request, rollout: pack(controller.rollout) });
}
