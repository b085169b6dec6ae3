/** How far a fleet rollout has come. */
import { hasPausedItself, isEnding, visitsInFlight, type Rollout } from '../rollout/rollout.ts';
import { stateOf } from '../rollout/status.ts';
import type { Opening } from '../rollout/windows.ts';
import type { Fleet } from './fleet.ts';

interface Traits {
  /** Its upgrade is open. */
  isOpen?: true;
  /** It goes on with nobody's help. */
  isAtWork?: true;
  /** It counts against its stage's width. */
  takesPlace?: true;
  /** No other cluster starts meanwhile. */
  halts?: true;
  /** Its stage need not wait for it. */
  isSettled?: true;
}

const STATES = {
  waiting: {},
  planning: { isAtWork: true, takesPlace: true },
  /** Its new plan would do more than was confirmed. */
  unconfirmed: { takesPlace: true },
  /** Its new plan has blockers, or could not be made. */
  blocked: { halts: true },
  running: { isOpen: true, isAtWork: true, takesPlace: true },
  /** A node has failed, or the upgrade is being aborted, and steps still run. */
  failing: { isOpen: true, isAtWork: true, takesPlace: true, halts: true },
  halted: { isOpen: true, takesPlace: true, halts: true },
  paused: { isOpen: true, takesPlace: true },
  'awaiting-approval': { isOpen: true, takesPlace: true },
  incomplete: { halts: true },
  aborted: { halts: true },
  failed: { halts: true },
  done: { isSettled: true },
  unchanged: { isSettled: true },
  skipped: { isSettled: true },
} satisfies Record<string, Traits>;

export type MemberState = keyof typeof STATES;

export function is(trait: keyof Traits, state: MemberState | undefined): boolean {
  return state !== undefined && trait in STATES[state];
}

export interface MemberNotes {
  /** How many upgrades it has had, if more than one or not done. */
  tries?: number;
  /** Why it is blocked or unconfirmed. */
  reasons?: string[];
  /** Who has paused it: a command for the fleet, or one for this cluster. */
  pausedFor?: 'fleet' | 'cluster';
  /** Why its upgrade was paused at the last look: on an order, or by itself, as after a failure or between hops. */
  pause?: 'ordered' | 'own';
  /** Its upgrade has been told to abort, and may not have heard that yet. */
  isAborting?: boolean;
  /** One of its upgrades has ended as incomplete. */
  wasIncomplete?: boolean;
  /** Why no Temporal worker could be started for it. */
  unserved?: string;
}

export interface FleetProgress {
  /** The index of the current stage. After the last stage, their number. */
  stage: number;
  states: MemberState[];
  /** By member index, only where there is something to say. */
  notes: Record<number, MemberNotes | undefined>;
  /** When each stage became the current one. */
  stagesBeganAtMs: number[];
  /** How many plans have been begun. It numbers their workflows. */
  plans: number;
  isApproved?: boolean;
  window?: Opening;
  /** Why a gate has halted the rollout. */
  closedGate?: string;
  soakUntilMs?: number;
  paused?: boolean;
  aborted?: boolean;
  ended?: boolean;
}

export function newProgress({ members }: Fleet, nowMs: number): FleetProgress {
  const states = members.map(({ work }): MemberState => (work ? 'waiting' : 'unchanged'));
  return { stage: 0, states, notes: {}, stagesBeganAtMs: [nowMs], plans: 0 };
}

export function notesOn({ notes }: FleetProgress, index: number): MemberNotes {
  return (notes[index] ??= {});
}

export function triesOf({ notes, states }: FleetProgress, index: number): number {
  return notes[index]?.tries ?? (states[index] === 'done' ? 1 : 0);
}

export function setState(
  progress: FleetProgress,
  index: number,
  state: MemberState,
  reasons?: string[],
): void {
  const notes = notesOn(progress, index);
  progress.states[index] = state;
  notes.reasons = reasons;
  if (!is('isOpen', state)) notes.unserved = notes.pause = notes.isAborting = undefined;
  if (state === 'incomplete' || state === 'done') notes.wasIncomplete = state === 'incomplete' || undefined;
  if (!is('isOpen', state) && notes.pausedFor === 'fleet') notes.pausedFor = undefined;
  // The progress is written at every change, so it must not grow with each cluster.
  if (state === 'done' && notes.tries === 1) progress.notes[index] = undefined;
}

export function indexesThat(trait: keyof Traits, { states }: FleetProgress): number[] {
  return states.flatMap((state, index) => (is(trait, state) ? index : []));
}

export function isAbortingOne({ notes }: FleetProgress): boolean {
  return Object.values(notes).some((each) => each?.isAborting);
}

export function isHalted(progress: FleetProgress): boolean {
  return (
    isAbortingOne(progress) || progress.closedGate !== undefined || indexesThat('halts', progress).length > 0
  );
}

/** A retry that finds no node to visit has not made up for what an incomplete upgrade lost. */
export function isLeftIncomplete({ states, notes }: FleetProgress, index: number): boolean {
  return (
    states[index] === 'skipped' || (states[index] === 'unchanged' && notes[index]?.wasIncomplete === true)
  );
}

/** What a cluster's upgrade means for the fleet. `rollout` is absent until a Temporal worker has first run it. */
export function memberStateOf(rollout: Rollout | undefined, isOpen: boolean): MemberState {
  const state = rollout && stateOf(rollout);
  if (!isOpen) return state === 'done' || state === 'incomplete' || state === 'aborted' ? state : 'failed';
  if (!rollout) return 'running';
  if (state === 'halted' || (state === 'paused' && (rollout.changes?.failure ?? rollout.awaitsReview)))
    return 'halted';
  const isFailing = rollout.rollsBackControlPlane ?? visitsInFlight(rollout).some((visit) => visit.isFailing);
  if (isFailing || isEnding(rollout) || state === 'halting') return 'failing';
  if (state === 'paused') return hasPausedItself(rollout) ? 'awaiting-approval' : 'paused';
  return state === 'awaiting-approval' ? state : 'running';
}
