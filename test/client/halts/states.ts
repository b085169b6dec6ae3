// Every state in which a rollout waits for a person, reached by the moves that its workflow makes.
import type { Goal } from '../../../src/domain/operations/index.ts';
import { visitsOf, type Plan, type Visit } from '../../../src/domain/plan/plan.ts';
import { needsApproval } from '../../../src/domain/rollout/approval.ts';
import { clusterStepsOf } from '../../../src/domain/rollout/cluster-steps.ts';
import { applyCommand, refusalOf } from '../../../src/domain/rollout/commands.ts';
import {
  newRollout,
  pauseBeforeHop,
  recordReport,
  recordStaging,
  recordStart,
  type Rollout,
} from '../../../src/domain/rollout/rollout.ts';
import { nextMove } from '../../../src/domain/rollout/schedule.ts';
import type { Spec } from '../../../src/domain/spec.ts';
import type { Failure, Outcome } from '../../../src/domain/visit/visit.ts';

export interface Stop {
  title: string;
  /** The node that has failed, if one has. */
  node?: string;
  reach(failure: Failure): Rollout;
}

const ENDINGS: Record<string, (failure: Failure) => Outcome> = {
  'left serving': (failure) => ({ result: 'failed', failure, left: 'serving' }),
  'left upgraded': (failure) => ({ result: 'failed', failure, left: 'upgraded' }),
  'left unproved': (failure) => ({ result: 'failed', failure, left: 'unproved' }),
  'not put back': (recoveryFailure) => {
    const failure = { step: 'prove', kind: 'node-failed', message: 'it is not well' } as const;
    return { result: 'failed', failure, left: 'unproved', recoveryFailure };
  },
  'rolled back': (failure) => ({ result: 'rolled-back', kubeletVersion: '1.33.4', failure }),
};

export function stopsOf(plan: Plan, spec: Spec): Stop[] {
  const visits = visitsOf(plan);
  const rollout: Rollout = { ...newRollout(visits.length), stage: 'rolling' };
  const stops: Stop[] = [];
  const add = (title: string, visit: Visit | undefined, go: (copy: Rollout, failure: Failure) => unknown) => {
    const before = structuredClone(rollout);
    const reach = (failure: Failure) => {
      const copy = structuredClone(before);
      go(copy, failure);
      return copy;
    };
    stops.push({
      title: visit ? `${visit.phase} ${visit.node.name} ${title}` : title,
      node: visit?.node.name,
      reach,
    });
  };
  const end = (copy: Rollout, visit: Visit, goal: Goal, outcome: Outcome) => {
    const { round } = recordStart(copy, 'ours', visit, goal, 0);
    recordReport(copy, visit, { index: visit.index, round, outcome }, 0);
  };

  const policy = { ...spec, clusterSteps: clusterStepsOf(plan) };
  for (
    let move = nextMove(visits, rollout, policy, 0);
    move.kind !== 'finish';
    move = nextMove(visits, rollout, policy, 0)
  ) {
    if (move.kind === 'leg') {
      rollout.leg = move.leg;
    } else if (move.kind === 'cluster-step' && move.phase.kind === 'await-resume') {
      pauseBeforeHop(rollout, move.phase.leg);
      add(`before hop ${move.phase.leg}`, undefined, () => undefined);
      applyCommand({ verb: 'resume' }, visits, rollout, spec);
    } else if (move.kind === 'cluster-step' && move.phase.kind === 'compare-cluster') {
      rollout.comparing = { looks: move.phase.number + 1 };
    } else if (move.kind === 'cluster-step') {
      rollout.hasAllNodes = true;
    } else if (move.kind === 'stage') {
      const staged = move.visits;
      const stage = (copy: Rollout, failureOf: (visit: Visit) => Failure | undefined) =>
        staged.forEach((visit) => recordStaging(copy, visit.index, failureOf(visit)));
      for (const visit of staged) {
        add('not staged', visit, (copy, failure) =>
          stage(copy, (each) => (each === visit ? failure : undefined)),
        );
      }
      add('not staged, like all others', staged[0], (copy, failure) => stage(copy, () => failure));
      stage(rollout, () => undefined);
    } else if (move.kind === 'wait' && move.forApprovalOf) {
      const { index, node } = move.forApprovalOf;
      add(`before the drain of ${node.name}`, undefined, (copy) => (copy.unapproved = index));
      applyCommand({ verb: 'approve', node: node.name }, visits, rollout, spec);
    } else if (move.kind === 'start') {
      const { visit, goal } = move;
      for (const [title, outcomeOf] of Object.entries(ENDINGS))
        add(title, visit, (copy, failure) => end(copy, visit, goal, outcomeOf(failure)));
      if (needsApproval(spec, 'uncordon', visit)) {
        add(`before the uncordon of ${visit.node.name}`, undefined, (copy) => {
          recordStart(copy, 'ours', visit, goal, 0).approval = 'wanted';
        });
      }
      end(rollout, visit, goal, { result: 'upgraded' });
      if (refusalOf({ verb: 'rollback', node: visit.node.name }, visits, rollout, spec)) continue;
      add('taken back', visit, (copy) =>
        end(copy, visit, 'rollback', { result: 'rolled-back', kubeletVersion: '1.33.4' }),
      );
      for (const title of ['left upgraded', 'left unproved'])
        add(`${title} by a rollback`, visit, (copy, failure) =>
          end(copy, visit, 'rollback', ENDINGS[title]!(failure)),
        );
    } else throw new Error(`the rollout has come to the move ${move.kind}`);
  }
  return stops;
}
