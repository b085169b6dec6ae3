/** Kubernetes Events on the Node, for people who look at it with kubectl. */
import { expected } from '../../domain/errors.ts';
import type { NodeEvent } from '../../domain/facts/cluster.ts';
import { STEP_TITLES } from '../../domain/visit/step-keys.ts';
import {
  describeOutcome,
  failureIn,
  type Assignment,
  type Outcome,
  type Versions,
} from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';

export function reportCordon(attempt: Attempt, assignment: Assignment): Promise<void> {
  return report(attempt, assignment, { reason: 'Cordoned', message: 'out of service until it is proved' });
}

export function reportUncordon(
  attempt: Attempt,
  assignment: Assignment,
  upgradedTo?: Versions,
): Promise<void> {
  const on = upgradedTo ? ` on kubelet ${upgradedTo.kubeletVersion} and ${upgradedTo.runtime}` : '';
  const reason = upgradedTo ? reasonsFor(assignment).done : 'Uncordoned';
  return report(attempt, assignment, { reason, message: `proved${on}, and back in service` });
}

export function reportFailedVisit(attempt: Attempt, assignment: Assignment, outcome: Outcome): Promise<void> {
  const failure = failureIn(outcome);
  const cause = failure ? `${STEP_TITLES[failure.step]}: ${failure.message}; ` : '';
  return report(attempt, assignment, {
    reason: outcome.result === 'rolled-back' ? 'RolledBack' : reasonsFor(assignment).failed,
    message: cause + describeOutcome(assignment.node.name, outcome),
    isWarning: true,
  });
}

function reasonsFor({ spec }: Assignment): { done: string; failed: string } {
  return spec.maintenance
    ? { done: 'Maintained', failed: 'MaintenanceFailed' }
    : { done: 'Upgraded', failed: 'UpgradeFailed' };
}

/** Best effort: a failure to write an Event does not delay or fail the visit. */
async function report(
  { drivers }: Attempt,
  { upgradeId, round, node, origin }: Assignment,
  event: Omit<NodeEvent, 'key'>,
): Promise<void> {
  const key = `${upgradeId} ${round} ${event.reason}`;
  await drivers.cluster.nodes
    .report(node.name, {
      ...event,
      key,
      message: `${upgradeId}: ${event.message}${origin ? `; ${origin}` : ''}`,
    })
    .catch(expected);
}
