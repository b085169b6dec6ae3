import { CancellationScope, makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';
import { beginNextStage, nextFleetMove } from '../../domain/fleet/schedule.ts';
import type { FleetStatus } from '../../domain/fleet/status.ts';
import type { FleetRequest } from '../../domain/fleet/workflow.ts';
import { historyIsLong } from '../history.ts';
import { FleetController } from './controller.ts';

/** Takes a fleet through its stages. Each cluster's upgrade is a child workflow, on that cluster's task queue. */
export async function fleetRollout(request: FleetRequest): Promise<Pick<FleetStatus, 'state' | 'reason'>> {
  const controller = new FleetController(request);
  controller.listen();
  // A Temporal cancel is treated as an abort, which waits for the open upgrades.
  return CancellationScope.nonCancellable(async () => {
    while (!controller.progress.ended) {
      if (historyIsLong() && controller.isQuiet) await continueAsNew(controller);
      await advance(controller);
      controller.publish();
    }
    await controller.finishNotifying();
    const { state, reason } = controller.status();
    return { state, reason };
  });
}

/** Each call does one small piece of the rollout. */
async function advance(controller: FleetController): Promise<void> {
  const { fleet, progress } = controller;
  if (await controller.catchUp()) return;
  // A plan's result would be lost in a continue-as-new, so no new plan begins until the run can end.
  if (historyIsLong() && !controller.isQuiet && !progress.aborted) return controller.waitForNews();

  const move = nextFleetMove(fleet, progress, Date.now());
  switch (move.kind) {
    case 'window':
      return controller.findWindow(move.stage);
    case 'turn':
      if (await controller.passGates(move.stage)) await controller.beginPlan(move.index);
      return;
    case 'soak':
      if (await controller.soak(move.stage)) beginNextStage(progress, Date.now());
      return;
    case 'next-stage': {
      beginNextStage(progress, Date.now());
      return;
    }
    case 'wait':
      return controller.waitForNews(move.untilMs);
    case 'finish':
      progress.states = progress.states.map((state) => (state === 'planning' ? 'waiting' : state));
      progress.ended = true;
  }
}

/** The upgrades keep running, and the next run finds them by their ids. */
function continueAsNew({ fleet, carried, progress }: FleetController): Promise<never> {
  const members = fleet.members.map((member, index) =>
    progress.states[index] === 'done' ? { ...member, work: undefined } : member,
  );
  const { memo, typedSearchAttributes } = workflowInfo();
  const next = makeContinueAsNewFunc<typeof fleetRollout>({ memo, typedSearchAttributes });
  return next({ fleet: { ...fleet, members }, carried });
}
