/** A fleet rollout's state, in words. */
import { count, listSome } from '../format.ts';
import type { NoticeEvent } from '../integrations/integrations.ts';
import type { UpgradeState } from '../rollout/status.ts';
import type { FleetCommand } from './commands.ts';
import { upgradeIdOf, type Fleet } from './fleet.ts';
import {
  indexesThat,
  is,
  isAbortingOne,
  isHalted,
  isLeftIncomplete,
  triesOf,
  type FleetProgress,
  type MemberState,
} from './progress.ts';
import { awaitsApproval, nextFleetMove, type FleetMove } from './schedule.ts';

/** Something that only a person can end. */
export interface Hold {
  event: Extract<NoticeEvent, 'halted' | 'approval-needed'>;
  words: string;
  details: string[];
  /** The commands for the fleet, of which any one ends it. */
  next: FleetCommand[];
  /** Set if it is the cluster's own upgrade that waits. */
  upgradeId?: string;
}

export interface FleetStatus {
  state: UpgradeState;
  reason: string;
  done: number;
  total: number;
  holds: Hold[];
}

export function fleetStatusOf(fleet: Fleet, progress: FleetProgress, nowMs: number): FleetStatus {
  const move = nextFleetMove(fleet, progress, nowMs);
  const holds = progress.ended || progress.aborted ? [] : holdsOf(fleet, progress);
  const state = fleetStateOf(progress, holds, move);
  const done = progress.states.filter((each) => each === 'done' || each === 'unchanged').length;
  return {
    state,
    reason: reasonOf({ state, holds }, move, fleet, progress),
    done,
    total: fleet.members.length,
    holds,
  };
}

function fleetStateOf(progress: FleetProgress, holds: Hold[], move: FleetMove): UpgradeState {
  const isBusy = indexesThat('isAtWork', progress).length > 0 || isAbortingOne(progress);
  if (progress.aborted) return progress.ended ? 'aborted' : 'aborting';
  if (progress.ended)
    return progress.states.some((_, at) => isLeftIncomplete(progress, at)) ? 'incomplete' : 'done';
  if (isHalted(progress)) return isBusy ? 'halting' : 'halted';
  if (progress.paused) return isBusy ? 'pausing' : 'paused';
  if (progress.soakUntilMs !== undefined) return 'soaking';
  const isStuck = move.kind === 'wait' && move.untilMs === undefined && !isBusy;
  return holds.length > 0 && isStuck ? 'awaiting-approval' : 'running';
}

function reasonOf(
  { state, holds }: Pick<FleetStatus, 'state' | 'holds'>,
  move: FleetMove,
  fleet: Fleet,
  progress: FleetProgress,
): string {
  const { states, notes, window, soakUntilMs = 0 } = progress;
  const named = (test: (each: MemberState, index: number) => boolean): string =>
    listSome(
      fleet.members.filter((_, at) => states[at] && test(states[at], at)).map((each) => each.cluster.name),
    );
  const stage = fleet.stages[progress.stage]?.name ?? '';
  const atWork = named((each, at) => is('isAtWork', each) || !!notes[at]?.isAborting);
  const waits = holds.slice(0, 3).map(({ words }) => words);
  switch (state) {
    case 'done':
      return `${count(states.length, 'cluster')} done`;
    case 'incomplete':
      return `skipped or left incomplete: ${named((_, at) => isLeftIncomplete(progress, at))}`;
    case 'aborted':
      return `not done: ${named((each) => each !== 'done' && each !== 'unchanged') || 'a soak'}`;
    case 'aborting':
      return `waiting for ${named((each) => is('isOpen', each)) || 'the rollout'} to end`;
    case 'paused':
      return 'waiting for resume';
    case 'pausing':
      return `starting nothing new; still working on ${atWork}`;
    case 'halting':
      return [`starting no other cluster; still working on ${atWork}`, ...waits].join('; ');
    case 'soaking':
      return `${stage} soaks until ${new Date(soakUntilMs).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
    case 'running': {
      const paused = named((each, at) => each === 'paused' || (each === 'waiting' && !!notes[at]?.pausedFor));
      const parts = [
        atWork && `working on ${atWork}`,
        (move.kind === 'turn' || move.kind === 'soak') && move.stage.gates && 'checking its gates',
        move.kind === 'wait' && move.untilMs && `waiting for the window that opens ${window?.words ?? ''}`,
        paused && `paused: ${paused}`,
        ...waits,
      ];
      return `${stage}: ${parts.filter(Boolean).join('; ') || 'choosing the next cluster'}`;
    }
    default:
      return waits.join('; ');
  }
}

function holdsOf(fleet: Fleet, progress: FleetProgress): Hold[] {
  const stage = fleet.stages[progress.stage]?.name;
  const holds = fleet.members.flatMap((_, index) => holdOn(index, fleet, progress) ?? []);
  if (progress.closedGate !== undefined)
    holds.push({ event: 'halted', words: progress.closedGate, details: [], next: [{ verb: 'resume' }] });
  if (awaitsApproval(fleet, progress)) {
    const words = `the stage ${stage ?? ''} waits for approval`;
    holds.push({ event: 'approval-needed', words, details: [], next: [{ verb: 'approve', name: stage }] });
  }
  return holds;
}

function holdOn(index: number, { members, purpose }: Fleet, progress: FleetProgress): Hold | undefined {
  const [member, state] = [members[index], progress.states[index]];
  if (!member || !state) return undefined;
  const { name } = member.cluster;
  const { reasons: details = [] } = progress.notes[index] ?? {};
  const upgradeId = upgradeIdOf(member, triesOf(progress, index));
  const hold = (event: Hold['event'], words: string, ...verbs: FleetCommand['verb'][]): Hold => ({
    event,
    words,
    details,
    next: verbs.map((verb) => ({ verb, name })),
  });
  switch (state) {
    case 'blocked':
      return hold('halted', `${name} cannot start`, 'retry', 'skip');
    case 'unconfirmed':
      return hold(
        'approval-needed',
        `${name} would now do more than was confirmed`,
        'approve',
        'retry',
        'skip',
      );
    case 'halted':
      return { ...hold('halted', `the ${purpose} of ${name} has halted`, 'abort'), upgradeId };
    case 'awaiting-approval':
      return { ...hold('approval-needed', `the ${purpose} of ${name} waits for a person`), upgradeId };
    case 'incomplete':
    case 'aborted':
    case 'failed':
      return {
        ...hold('halted', `the ${purpose} of ${name} has ended as ${state}`, 'retry', 'skip'),
        upgradeId,
      };
    default:
      return undefined;
  }
}
