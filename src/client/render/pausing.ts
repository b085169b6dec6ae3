import { listSome } from '../../domain/format.ts';
import { groupedBy } from '../../domain/group-by.ts';
import { OPERATIONS } from '../../domain/operations/index.ts';
import { needsApproval } from '../../domain/rollout/approval.ts';
import { visitsInFlight } from '../../domain/rollout/rollout.ts';
import type { StepKey } from '../../domain/visit/step-keys.ts';
import type { UpgradeView } from '../upgrades/view.ts';
import { advised } from './advice.ts';

type PauseOutcome = 'stops' | 'finishes' | 'goesBack' | 'needsApproval' | 'awaitsApproval';

const UP_TO_THE_GATES: StepKey[] = ['stage', 'packages', 'gate', 'health'];

/** What a pause means for each node with a running visit. The view must include all running visits. */
export function describePause(view: UpgradeView): string {
  const wordings: Record<PauseOutcome, string> = {
    stops: 'will stop before any change',
    finishes: 'will finish',
    goesBack: 'will finish rolling back',
    needsApproval: `will be ${OPERATIONS[view.header.purpose].done}, and then stay cordoned until approved`,
    awaitsApproval: 'will stay cordoned until approved',
  };
  const outcomes = groupedBy(visitsInFlight(view.rollout), (visit) => outcomeOf(visit, view));
  const clauses = Object.entries(wordings).flatMap(([outcome, words]) => {
    const visits = outcomes.get(outcome as PauseOutcome);
    return visits
      ? `${listSome(visits.map(({ index }) => view.plannedVisits[index]?.node.name ?? ''))} ${words}`
      : [];
  });
  const now = clauses.length > 0 ? `Pausing: ${clauses.join('; ')}.` : 'Paused.';
  return `${now} ${advised('No new node starts until belay resume.', view)}`.trim();
}

function outcomeOf(
  { index, goal, approval, isFailing }: ReturnType<typeof visitsInFlight>[number],
  { plannedVisits, visits, spec, rollout }: UpgradeView,
): PauseOutcome {
  const visit = plannedVisits[index];
  const { progress, steps = progress ? [progress] : [] } = visits.get(visit?.node.name ?? '') ?? {};
  if (goal === 'rollback' || isFailing === true || rollout.rollbacks.includes(index)) return 'goesBack';
  if (!visit || !OPERATIONS[goal].followsPolicy) return 'finishes';
  if (approval === 'wanted') return 'awaitsApproval';

  // Retrying a node that is upgraded and in service only repeats the proof, and has no gate to stop at.
  const last = rollout.records[index]?.outcome;
  if (last?.result === 'failed' && last.left === 'upgraded') return 'finishes';
  if (steps.every(({ step }) => UP_TO_THE_GATES.includes(step))) return 'stops';
  if (progress?.goingBack) return 'goesBack';
  // An etcd member passes the gate a second time, after the etcd snapshot.
  if (visit.nodePlan.role === 'etcd' && steps.every(({ step }) => step !== 'etcd')) return 'stops';
  return approval === undefined && needsApproval(spec, 'uncordon', visit) ? 'needsApproval' : 'finishes';
}
