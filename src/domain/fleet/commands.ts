/** What a person tells a fleet rollout to do. */
import { LONGEST_REASON } from '../rollout/orders.ts';
import { indexesIn, type Fleet } from './fleet.ts';
import { indexesThat, is, notesOn, setState, type FleetProgress } from './progress.ts';
import { awaitsApproval } from './schedule.ts';

export const FLEET_VERBS = ['pause', 'resume', 'approve', 'retry', 'skip', 'commit', 'abort'] as const;

export type FleetVerb = (typeof FLEET_VERBS)[number];

export interface FleetCommand {
  verb: FleetVerb;
  /** A cluster or a stage. Without one, the command is for the whole fleet. */
  name?: string;
  by?: string;
  reason?: string;
}

export interface FleetReceipt extends FleetCommand {
  number: number;
  atMs: number;
  refusal?: string;
}

/** A command that is passed on to a cluster's open upgrade. */
export interface Forward extends Pick<FleetCommand, 'by' | 'reason'> {
  index: number;
  verb: 'pause' | 'resume' | 'abort';
}

/** Anyone may send a signal with any payload. It should be nothing, a name, or `{name, by, reason}`. */
export function fleetCommandFrom(verb: FleetVerb, payload: unknown): FleetCommand {
  const isObject = typeof payload === 'object' && payload !== null && !Array.isArray(payload);
  const { name, by, reason, ...unknown } = (isObject ? payload : { name: payload }) as Record<
    string,
    unknown
  >;
  const text = (value: unknown): string | undefined =>
    value === undefined || value === null
      ? undefined
      : (typeof value === 'string' ? value : JSON.stringify(value)).slice(0, LONGEST_REASON);
  // A mistyped key must not turn a command for one cluster into one for the whole fleet.
  const named = Object.keys(unknown).length > 0 ? unknown : name;
  return { verb, name: text(named), by: text(by), reason: text(reason) };
}

/** Why a command cannot be carried out now, if it cannot. */
export function fleetRefusalOf(
  { verb, name }: FleetCommand,
  fleet: Fleet,
  progress: FleetProgress,
): string | undefined {
  if (progress.ended) return 'the fleet rollout has ended';
  if (progress.aborted && verb !== 'abort' && verb !== 'resume') return 'the fleet rollout is ending';
  if (verb === 'commit') {
    const isSoaking = progress.soakUntilMs !== undefined && isCurrentStage(name, fleet, progress);
    return isSoaking ? undefined : `${name ?? 'the stage'} is not soaking`;
  }
  if (name === undefined)
    return ['pause', 'resume', 'abort'].includes(verb) ? undefined : `${verb} needs a cluster or a stage`;
  if (verb === 'approve' && awaitsApproval(fleet, progress) && isCurrentStage(name, fleet, progress))
    return undefined;

  if (verb === 'resume' && progress.closedGate && isCurrentStage(name, fleet, progress)) return undefined;

  const indexes = membersMeant(verb, name, fleet, progress);
  if (indexes.length === 0) {
    const isStage = fleet.stages.some((stage) => stage.name === name);
    return isStage
      ? `the stage ${name} is not waiting for that`
      : `the fleet has no cluster or stage named ${name}`;
  }
  const problems = indexes.map((index) => problemWith(verb, index, fleet, progress));
  // For a stage, a command is carried out on the clusters that it fits.
  return problems.includes(undefined) ? undefined : problems[0];
}

function problemWith(
  verb: FleetVerb,
  index: number,
  fleet: Fleet,
  progress: FleetProgress,
): string | undefined {
  const { cluster, stage = 0 } = fleet.members[index] ?? {};
  const state = progress.states[index];
  const standing = `${cluster?.name ?? ''} is ${state ?? ''}`;
  const unless = (fits: boolean, problem = standing): string | undefined => (fits ? undefined : problem);
  switch (verb) {
    case 'approve':
      return state === 'awaiting-approval'
        ? `it is the ${fleet.purpose} of ${cluster?.name ?? ''} that waits, and belay fleet status has its command`
        : unless(state === 'unconfirmed', `${standing}, and waits for no approval`);
    case 'retry':
      if (state === 'skipped') return unless(stage >= progress.stage, `${standing}, and its stage is over`);
      if (is('isOpen', state))
        return `${standing}, and its ${fleet.purpose} is open: retry its node with belay retry`;
      return unless(is('halts', state) || state === 'unconfirmed');
    case 'skip':
      if (is('isOpen', state))
        return `${standing}, and its ${fleet.purpose} is open: abort that cluster first`;
      return unless(!is('isSettled', state));
    case 'abort':
      return unless(is('isOpen', state), `${standing}, and has no open ${fleet.purpose}`);
    default:
      return unless(!is('isSettled', state));
  }
}

function isCurrentStage(name: string | undefined, { stages }: Fleet, { stage }: FleetProgress): boolean {
  return name === undefined || stages[stage]?.name === name;
}

/** fleet.yaml lets a stage have a cluster's name only if that is its one cluster, and it needs no approval. */
function membersMeant(verb: FleetVerb, name: string, fleet: Fleet, { states }: FleetProgress): number[] {
  const index = fleet.members.findIndex(({ cluster }) => cluster.name === name);
  if (index >= 0) return [index];
  // Each larger plan is confirmed by its cluster's name, so that a repeated approval confirms none unseen.
  if (verb === 'approve') return [];
  const all = indexesIn(
    fleet,
    fleet.stages.findIndex((each) => each.name === name),
  );
  const unskipped = all.filter((each) => states[each] !== 'skipped');
  return unskipped.length > 0 ? unskipped : all;
}

interface Consequences {
  forwards: Forward[];
  /** The members whose new plan now counts as confirmed. */
  confirmed: number[];
}

/** Records a command that has no refusal. The workflow acts on it at its next move. */
export function applyFleetCommand(
  { verb, name, by, reason }: FleetCommand,
  fleet: Fleet,
  progress: FleetProgress,
  nowMs: number,
): Consequences {
  const consequences: Consequences = { forwards: [], confirmed: [] };
  if (verb === 'commit') {
    progress.soakUntilMs = nowMs;
    return consequences;
  }
  if (verb === 'approve' && awaitsApproval(fleet, progress) && isCurrentStage(name, fleet, progress)) {
    progress.isApproved = true;
    return consequences;
  }
  if (name === undefined && verb === 'abort') progress.aborted = true;
  else if (name === undefined) progress.paused = verb === 'pause';
  if (verb === 'resume' && isCurrentStage(name, fleet, progress)) progress.closedGate = undefined;

  const indexes =
    name === undefined ? membersToTell(verb, progress) : membersMeant(verb, name, fleet, progress);
  for (const index of indexes.filter((each) => !problemWith(verb, each, fleet, progress))) {
    const isForwarded = applyToMember(verb, index, name === undefined, progress);
    if (isForwarded) consequences.forwards.push({ index, verb: verb as Forward['verb'], by, reason });
    if (verb === 'approve') consequences.confirmed.push(index);
    // The stage has work again, so its soak begins anew.
    if (verb === 'retry' && fleet.members[index]?.stage === progress.stage) progress.soakUntilMs = undefined;
  }
  return consequences;
}

/** Returns whether the cluster's upgrade must get the command too. */
function applyToMember(
  verb: FleetVerb,
  index: number,
  isForFleet: boolean,
  progress: FleetProgress,
): boolean {
  const notes = notesOn(progress, index);
  const isOpen = is('isOpen', progress.states[index]);
  switch (verb) {
    case 'pause':
      if (!isForFleet) notes.pausedFor = 'cluster';
      else if (!notes.pause) notes.pausedFor ??= 'fleet';
      return isOpen;
    case 'resume': {
      if (!isForFleet || notes.pausedFor === 'fleet') notes.pausedFor = undefined;
      if (progress.states[index] === 'blocked') setState(progress, index, 'waiting');
      // It has failed or reached a wait of its own since the fleet paused it, and a resume would lift that too.
      if (!isOpen || (isForFleet && notes.pause === 'own')) return false;
      notes.pause = undefined;
      return true;
    }
    case 'abort':
      notes.isAborting = true;
      return true;
    default:
      notes.pausedFor = undefined;
      setState(progress, index, verb === 'skip' ? 'skipped' : 'waiting');
      return false;
  }
}

/** The fleet's resume lifts only the fleet's own pause. */
function membersToTell(verb: FleetVerb, progress: FleetProgress): number[] {
  const { states, notes } = progress;
  if (verb !== 'resume') return indexesThat('isOpen', progress);
  return states.flatMap((state, index) =>
    state === 'blocked' || notes[index]?.pausedFor === 'fleet' ? index : [],
  );
}
