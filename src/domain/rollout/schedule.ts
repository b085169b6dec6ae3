import { OPERATIONS, type Goal } from '../operations/index.ts';
import { usualDurationMs } from '../plan/node-plan.ts';
import type { ClusterPhase, Visit } from '../plan/plan.ts';
import { typeOf } from '../plan/step-types.ts';
import type { Spec } from '../spec.ts';
import { needsApproval } from './approval.ts';
import { clusterStepTypeOf, type ClusterStep } from './cluster-steps.ts';
import {
  halts,
  hasBegun,
  isEnding,
  isHolding,
  isSettled,
  visitsInFlight,
  visitsToStage,
  type Rollout,
} from './rollout.ts';

type Move =
  /** Go on to this staging group. A retry can lead back to an earlier one. */
  | { kind: 'leg'; leg: number }
  | { kind: 'cluster-step'; phase: ClusterPhase }
  | { kind: 'stage'; visits: Visit[] }
  | { kind: 'start'; visit: Visit; goal: Goal }
  /** Find the next maintenance window that is this long. */
  | { kind: 'window'; lengthMs: number }
  /** Ask the disruption budgets which of the candidates may start beside the active visits. */
  | { kind: 'consult'; candidates: Visit[]; active: Visit[] }
  | { kind: 'wait'; forApprovalOf?: Visit; untilMs?: number }
  | { kind: 'finish' };

/** How many hosts one activity stages or cleans up. */
export const BATCH_SIZE = 25;

/** How much of a maintenance window an addon's upgrade is expected to take. */
const CLUSTER_CHANGE_MS = 5 * 60_000;

interface Policy extends Pick<Spec, 'maxUnavailable' | 'windows' | 'approval'> {
  mindsBudgets?: boolean;
  clusterSteps?: ClusterStep[];
}

/** Chooses what a rollout does next. A slot is refilled the moment it is free. */
export function nextMove(visits: Visit[], rollout: Rollout, policy: Policy, nowMs: number): Move {
  const { states, maxUnavailable = policy.maxUnavailable } = rollout;
  const inFlight = visitsInFlight(rollout);
  const active = inFlight.flatMap(({ index }) => visits[index] ?? []);
  const hasRoomFor = (visit: Visit): boolean =>
    active.length === 0 ||
    (active.length < maxUnavailable &&
      ![visit, ...active].some(({ serial }) => serial) &&
      isWithinLimits(visit, active));

  // A rollback runs even in a pause or a halt, when people usually ask for one, and despite a later abort.
  const [rollback] = rollout.rollbacks.flatMap((index) => visits[index] ?? []);
  if (rollback && rollout.lost === undefined) {
    const canStart = states[rollback.index] !== 'active' && hasRoomFor(rollback);
    return canStart ? { kind: 'start', visit: rollback, goal: 'rollback' } : { kind: 'wait' };
  }

  const first = visits[states.findIndex((state) => !isSettled(state))];
  const due = isEnding(rollout) ? undefined : dueClusterStep(policy, rollout, first);
  const goesOn = first !== undefined && outlastsPause(visits, first, rollout);
  if (due && clusterStepTypeOf(due.phase).disrupts) {
    if (isHolding(rollout) || active.length > 0) return { kind: 'wait' };
    // The hooks that end something, and a wait that has begun, do not need a window.
    const needsWindow = policy.windows && !isAfter(due.phase) && rollout.changes?.awaits === undefined;
    return (needsWindow ? untilWindow(rollout, CLUSTER_CHANGE_MS, nowMs) : undefined) ?? due;
  }
  if ((isEnding(rollout) && !goesOn) || !first)
    return active.length > 0 ? { kind: 'wait' } : (due ?? { kind: 'finish' });
  const isFailing = inFlight.some((visit) => visit.isFailing);
  if (due && clusterStepTypeOf(due.phase).runsInPause && !states.some(halts)) return due;
  if ((isHolding(rollout) || isFailing) && !goesOn) return { kind: 'wait' };

  if (due) return due;
  if (first.leg !== (rollout.leg ?? 0)) return { kind: 'leg', leg: first.leg };
  const unstaged = visitsToStage(visits, rollout);
  if (unstaged.length > 0) return { kind: 'stage', visits: unstaged.slice(0, BATCH_SIZE) };

  const next = visits[states.indexOf('waiting')];
  if (next?.leg !== first.leg || active.some(({ phase }) => phase !== next.phase)) return { kind: 'wait' };

  const eligible = inLine(visits, rollout, next).filter(hasRoomFor);
  const mayGo = (visit: Visit): boolean =>
    !needsApproval(policy, 'drain', visit) || rollout.approved?.includes(visit.index) === true;
  const candidates = eligible.filter(mayGo).slice(0, BATCH_SIZE);
  const [candidate] = candidates;
  if (!candidate) return { kind: 'wait', forApprovalOf: eligible[0] };

  const outsideWindow = policy.windows && untilWindow(rollout, expectedMs(rollout, candidate), nowMs);
  if (outsideWindow) return outsideWindow;

  if (!policy.mindsBudgets || active.length === 0)
    return { kind: 'start', visit: candidate, goal: goalOf(candidate) };
  if (typeof rollout.cleared === 'string') return { kind: 'wait' };
  const cleared = candidates.find(({ index }) => index === rollout.cleared);
  return cleared
    ? { kind: 'start', visit: cleared, goal: goalOf(cleared) }
    : { kind: 'consult', candidates, active };
}

function isAfter(phase: ClusterPhase): boolean {
  return phase.kind === 'run-hooks' && phase.point.startsWith('after');
}

/** The first unfinished cluster step, if every visit before it is settled. */
function dueClusterStep(
  { clusterSteps = [] }: Policy,
  rollout: Rollout,
  first: Visit | undefined,
): Extract<Move, { kind: 'cluster-step' }> | undefined {
  const next = clusterSteps.find(({ phase }) => !clusterStepTypeOf(phase).isDone(phase, rollout));
  return next && next.visitsBefore <= (first?.index ?? Infinity)
    ? { kind: 'cluster-step', phase: next.phase }
    : undefined;
}

/** The visits that may start now in place of `next`. None may overtake a serial visit. */
function inLine(visits: Visit[], { states, postponed = [] }: Rollout, next: Visit): Visit[] {
  if (next.serial) return [next];
  const waiting = visits.filter(({ index, phase }) => phase === next.phase && states[index] === 'waiting');
  const alone = waiting.findIndex(({ serial }) => serial);
  const line = alone < 0 ? waiting : waiting.slice(0, alone);
  const fresh = line.filter(({ index }) => !postponed.includes(index));
  return fresh.length > 0 ? fresh : line;
}

/** A visit is postponed at most once, and only in favour of a visit that has not been postponed. */
export function mayBePostponed(visits: Visit[], rollout: Rollout, visit: Visit): boolean {
  const isFresh = ({ index }: Visit): boolean => !rollout.postponed?.includes(index);
  const hasOther = inLine(visits, rollout, visit).some((other) => other !== visit && isFresh(other));
  return isFresh(visit) && hasOther;
}

function isWithinLimits({ scheduling }: Visit, active: Visit[]): boolean {
  return (scheduling.limits ?? []).every(({ label, value, most }) => {
    const alike = active.filter((other) =>
      other.scheduling.limits?.some((own) => own.label === label && own.value === value),
    );
    return alike.length < most;
  });
}

/** The mean time of the phase's finished visits, or a default until one has finished. */
export function expectedMs({ pace }: Rollout, { phase, nodePlan }: Visit): number {
  const { visits, totalMs } = pace[phase] ?? { visits: 1, totalMs: usualDurationMs(nodePlan) };
  return totalMs / visits;
}

/** The deadline for a visit's first change. That change comes early, so a visit that starts on time meets it. */
export function latestStartMs(rollout: Rollout, visit: Visit): number | undefined {
  const { window } = rollout;
  return typeof window === 'object' ? window.closesAtMs - expectedMs(rollout, visit) / 2 : undefined;
}

/** Undefined where a visit of this length may start now. */
function untilWindow({ window }: Rollout, lengthMs: number, nowMs: number): Move | undefined {
  if (typeof window !== 'object' || Math.max(nowMs, window.opensAtMs) + lengthMs > window.closesAtMs)
    return { kind: 'window', lengthMs };
  return nowMs < window.opensAtMs ? { kind: 'wait', untilMs: window.opensAtMs } : undefined;
}

/** Between a restore's first stop and its last start there is no cluster, so a pause or an abort waits. */
function outlastsPause(visits: Visit[], first: Visit, rollout: Rollout): boolean {
  const outlasts = ({ nodePlan }: Visit): boolean =>
    nodePlan.steps.some((step) => typeOf(step).outlastsPause);
  if (!outlasts(first) || rollout.lost !== undefined || rollout.states.some(halts)) return false;
  return visits.some((visit) => outlasts(visit) && hasBegun(rollout, visit.index));
}

function goalOf({ nodePlan }: Visit): Goal {
  return OPERATIONS[nodePlan.operation].goal;
}
