/** A rollback is a visit's own steps, run on the files of the node's backup. */
import type { VisitSteps } from '../../plan/node-plan.ts';
import type { RuntimeSwap, Step } from '../../plan/steps.ts';

export function restartSteps(swap: RuntimeSwap = {}, startKubelet: Step = { kind: 'start-kubelet' }): Step[] {
  return [
    { kind: 'stop-kubelet' },
    { kind: 'swap-runtime', ...swap },
    { kind: 'await-runtime' },
    startKubelet,
  ];
}

/** For `NodePlan.rollback`. */
export function rollbackSteps(
  restart = restartSteps(),
  prove: Step = { kind: 'prove', settles: false },
): Step[] {
  return [{ kind: 'drain-unless-api-down' }, ...restart, prove, { kind: 'uncordon' }];
}

/** The visit that a person asks for with `belay rollback`. */
export const REQUESTED_ROLLBACK: VisitSteps = {
  operation: 'rollback',
  course: 'back',
  steps: [
    { kind: 'acquire-rollback-slot' },
    { kind: 'before-drain-hooks' },
    { kind: 'roll-back' },
    { kind: 'watch-in-service' },
  ],
};
