import {
  ApplicationFailure,
  CancellationScope,
  makeContinueAsNewFunc,
  workflowInfo,
} from '@temporalio/workflow';
import { isEnding, pack, recordLeg } from '../domain/rollout.ts';
import { nextMove } from '../domain/schedule.ts';
import type { Status } from '../domain/status.ts';
import { LEASE_DELETED, type UpgradeRequest } from '../domain/upgrade.ts';
import { cleanUp, releaseCluster } from './clean-up.ts';
import { Conductor } from './conductor.ts';

/** Far below Temporal's limits, so that a new worker replays a run in a moment. */
const EVENTS_PER_RUN = 1000;

type Ending = Pick<Status, 'state' | 'reason' | 'remains'>;

export async function clusterUpgrade(request: UpgradeRequest): Promise<Ending> {
  const conductor = new Conductor(request);
  conductor.listen();
  // Temporal's cancel means abort, which has work of its own to do.
  return CancellationScope.nonCancellable(async () => {
    while (conductor.rollout.stage !== 'ended') {
      if (historyIsLong()) await continueAsNew(request, conductor);
      await advance(conductor, request);
      conductor.announce();
    }
    await conductor.finishNotifying();
    const { state, reason, remains } = conductor.status();
    if (state === 'failed') throw ApplicationFailure.nonRetryable(reason, 'superseded');
    return { state, reason, remains };
  });
}

/** Takes the Lease, stages every node, visits them, and cleans up: one small piece of that for each call. */
async function advance(conductor: Conductor, request: UpgradeRequest): Promise<void> {
  const { spec, plan } = request;
  const { visits, rollout } = conductor;
  if (rollout.stage === 'claiming') return conductor.claimCluster();
  if (rollout.stage === 'cleaning') return cleanUp(conductor.task, request, visits, rollout);

  const move = nextMove(visits, rollout, { ...spec, mindsBudgets: plan.mindsBudgets }, Date.now());
  switch (move.kind) {
    case 'leg':
      recordLeg(rollout, move.first);
      return;
    case 'stage':
      return conductor.stage(move.visits);
    case 'start':
      return conductor.start(move.visit, move.goal);
    case 'window':
      return conductor.findWindow(move.lengthMs);
    case 'consult':
      return conductor.consultBudgets(move.candidates, move.active);
    case 'wait':
      return conductor.waitForNews(move.forApprovalOf, move.untilMs);
    case 'finish':
      return finish(conductor, request);
  }
}

async function finish(conductor: Conductor, request: UpgradeRequest): Promise<void> {
  const { rollout } = conductor;
  const { newestNodeAtMs } = request.plan;
  if (newestNodeAtMs !== undefined && !rollout.hasAllNodes && !isEnding(rollout)) {
    // Readers find a plan in the input of a run, so one that has grown needs a new run.
    const plan = await conductor.welcomeNewcomers(newestNodeAtMs);
    if (plan) await continueAsNew({ ...request, plan }, conductor);
    return;
  }
  // With its Lease deleted, no other upgrade is there to remove the taints.
  if (rollout.lost === LEASE_DELETED && newestNodeAtMs !== undefined)
    return releaseCluster(conductor.task, rollout);
  // What belongs to another upgrade by now is not ours to clean up.
  rollout.stage = rollout.lost === undefined ? 'cleaning' : 'ended';
}

function historyIsLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > EVENTS_PER_RUN;
}

/** Handlers write straight into the rollout, so it carries every signal over. Visits go on, and report by id. */
async function continueAsNew(request: UpgradeRequest, conductor: Conductor): Promise<never> {
  await conductor.finishTelling();
  const { memo, typedSearchAttributes } = workflowInfo();
  const next = makeContinueAsNewFunc<typeof clusterUpgrade>({ memo, typedSearchAttributes });
  return next({ ...request, rollout: pack(conductor.rollout) });
}
