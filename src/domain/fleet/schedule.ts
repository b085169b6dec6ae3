/** Decides what a fleet rollout does next. */
import { indexesIn, type Fleet, type StageRules } from './fleet.ts';
import { indexesThat, is, isHalted, type FleetProgress } from './progress.ts';

export type FleetMove =
  /** Check the stage's gates, and plan this cluster. */
  | { kind: 'turn'; index: number; stage: StageRules }
  | { kind: 'window'; stage: StageRules }
  | { kind: 'soak'; stage: StageRules }
  | { kind: 'next-stage' }
  | { kind: 'wait'; untilMs?: number }
  | { kind: 'finish' };

const WAIT: FleetMove = { kind: 'wait' };

export function nextFleetMove(fleet: Fleet, progress: FleetProgress, nowMs: number): FleetMove {
  const { states, notes, window } = progress;
  const stage = fleet.stages[progress.stage];
  if (progress.aborted) return indexesThat('isOpen', progress).length > 0 ? WAIT : { kind: 'finish' };
  if (!stage) return { kind: 'finish' };
  if (progress.paused || isHalted(progress)) return WAIT;

  const indexes = indexesIn(fleet, progress.stage);
  if (indexes.every((index) => states[index] === 'skipped')) return { kind: 'next-stage' };
  if (awaitsApproval(fleet, progress)) return WAIT;
  if (indexes.every((index) => is('isSettled', states[index]))) return { kind: 'soak', stage };

  const index = indexes.find((each) => states[each] === 'waiting' && !notes[each]?.pausedFor);
  if (index === undefined || indexesThat('takesPlace', progress).length >= stage.width) return WAIT;
  if (stage.windows && (!window || window.closesAtMs <= nowMs)) return { kind: 'window', stage };
  if (window && nowMs < window.opensAtMs) return { kind: 'wait', untilMs: window.opensAtMs };
  return { kind: 'turn', index, stage };
}

/** Asked again once a cluster is planned, since that takes minutes. */
export function mayStart(progress: FleetProgress, index: number, nowMs: number): boolean {
  const { paused, aborted, notes, window } = progress;
  const isInWindow = !window || (window.opensAtMs <= nowMs && nowMs < window.closesAtMs);
  return isInWindow && !paused && !aborted && !isHalted(progress) && !notes[index]?.pausedFor;
}

/** A stage whose clusters are all skipped needs none. */
export function awaitsApproval(fleet: Fleet, { stage, isApproved, states }: FleetProgress): boolean {
  const isSkipped = indexesIn(fleet, stage).every((index) => states[index] === 'skipped');
  return fleet.stages[stage]?.approval === true && !isApproved && !isSkipped;
}

export function beginNextStage(progress: FleetProgress, nowMs: number): void {
  progress.stage += 1;
  progress.stagesBeganAtMs.push(nowMs);
  progress.isApproved = progress.window = progress.soakUntilMs = undefined;
}
