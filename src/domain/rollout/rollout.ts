import type { AddonBaseline } from '../addons/proof.ts';
import type { Goal } from '../operations/index.ts';
import type { Visit } from '../plan/plan.ts';
import type { Comparing } from '../proof/cluster-features.ts';
import { UNTESTED, type Untested } from '../proof/untested.ts';
import type { StepKey } from '../visit/step-keys.ts';
import {
  failureIn,
  ROUNDS_PER_VISIT,
  type ErrorRecord,
  type Failure,
  type Left,
  type Outcome,
  type Report,
} from '../visit/visit.ts';
import type { Opening } from './windows.ts';

/** `failed` and `rolled-back` halt the rollout until a person retries or skips the node. */
export type VisitState =
  'unstaged' | 'waiting' | 'active' | 'done' | 'failed' | 'rolled-back' | 'skipped' | 'gone';

/** All that the upgrade workflow remembers. Plain JSON, as it crosses continue-as-new and fills the memo. */
export interface Rollout {
  stage: 'claiming' | 'rolling' | 'cleaning' | 'ended';
  paused: boolean;
  /** The plan itself paused, before another hop. */
  betweenHops?: boolean;
  /** The rollout paused itself, as the cluster has lost something that worked. */
  awaitsReview?: boolean;
  comparing?: Comparing;
  changes?: ClusterChanges;
  /** The current staging group, 0 by default. */
  leg?: number;
  aborted: boolean;
  /** Why the upgrade ended by itself: it could not take the cluster's Lease, or lost it to another upgrade. */
  lost?: string;
  /** By the visit's index. */
  states: VisitState[];
  /** By the visit's index. A visit that went well at the first try has none, which keeps this small. */
  records: Record<number, VisitRecord>;
  /** The visits that a person has asked to roll back. */
  rollbacks: number[];
  /** Whether that request was for all worker nodes. */
  rollsBackAll?: boolean;
  /** Whether it was for the control plane, whose manifests then go back too. */
  rollsBackControlPlane?: boolean;
  /** The latest soak of the control plane. */
  soak?: Soak;
  nextRound: number;
  /** How long finished visits took, by phase. */
  pace: Record<string, { visits: number; totalMs: number }>;
  /** How many visits' hosts have been cleaned up. */
  cleaned: number;
  /** What the clean-up could not remove. */
  remains: string[];
  /** The visits that could not test each thing. */
  untested?: Partial<Record<Untested, number[]>>;
  /** Set if a person has changed it with `belay set`. */
  maxUnavailable?: number;
  /** How many failed worker nodes the rollout has skipped under `maxFailures`. */
  passedOver?: number;
  /** The visits whose drain a person has approved. */
  approved?: number[];
  /** The visit that would start now if it were approved. */
  unapproved?: number;
  /** The current or next maintenance window. `none` means that no window is long enough for the measured visits. */
  window?: Opening | 'none';
  /** Whether the next visit waits only for that window. */
  awaitsWindow?: boolean;
  /** The visit that the disruption budgets let start beside those in flight, or why none may. */
  cleared?: number | string;
  /** Visits whose drain a budget blocked, and that now go after the others of their phase. */
  postponed?: number[];
  /** How many times the rollout has added worker nodes that joined during the upgrade. */
  welcomes?: number;
  /** Whether the last search for new nodes found none to add. */
  hasAllNodes?: boolean;
  /** The nodes that joined during the upgrade and could not be upgraded. */
  missed?: string[];
  /** How many notices webhooks have been sent, and the topics of those that still hold. */
  notified?: { count: number; topics: string[] };
  /** The workloads whose emptyDir loss a person has accepted with `belay accept-loss`. */
  acceptedLosses?: string[];
  /** The latest operator commands, oldest first. The field keeps this name because stored memos use it. */
  orders: CommandReceipt[];
}

/** How far the plan's addons, and its hooks for the whole cluster, have got. */
export interface ClusterChanges {
  done: number;
  /** The one in progress, in words. */
  doing?: string;
  /** What someone else has to do before it can go on. */
  awaits?: string;
  /** Why it has paused the rollout, and what belay did about it. `resume` tries it again. */
  failure?: ErrorRecord & { done?: string };
  /** What it has paused the rollout for a person to do. `resume` looks again. */
  asks?: Pick<ErrorRecord, 'message' | 'seen' | 'remedy'>;
  /** How many hooks of the point in progress have succeeded. */
  hooksDone?: number;
  /** What worked before the addon in progress was changed. */
  baseline?: AddonBaseline;
  /** The addons' upgrades that are proved, in words. */
  addons?: string[];
}

export interface Soak {
  /** Its staging group. The soaks of earlier ones are committed. */
  leg: number;
  /** Undefined once it is rolled back, until it begins again. */
  untilMs?: number;
  isCommitted?: boolean;
  /** Why the latest look gave no verdict. */
  whyUnwatched?: string;
  /** Why belay rolled the control plane back by itself. */
  failure?: ErrorRecord;
}

export interface VisitRecord {
  tries: number;
  inFlight?: InFlight;
  outcome?: Outcome;
  /** On a control-plane node: some try may have changed the control plane, and none has put it back. */
  hasBegunChange?: true;
}

export interface InFlight {
  workflowId: string;
  goal: Goal;
  round: number;
  startedAtMs: number;
  /** The approval of the visit's uncordon. Undefined until the visit asks for it. */
  approval?: 'wanted' | 'given';
  /** The visit's node has failed, and is being rolled back. */
  isFailing?: boolean;
}

export interface CommandReceipt {
  /** Counts up from 1. */
  number: number;
  verb: string;
  node?: string;
  all?: boolean;
  controlPlane?: boolean;
  maxUnavailable?: number;
  workloads?: string[];
  by?: string;
  reason?: string;
  /** Why the command was refused. */
  refusal?: string;
}

export function newRollout(visitCount: number): Rollout {
  return {
    stage: 'claiming',
    paused: false,
    aborted: false,
    states: Array<VisitState>(visitCount).fill('unstaged'),
    records: {},
    rollbacks: [],
    nextRound: 1,
    pace: {},
    cleaned: 0,
    remains: [],
    orders: [],
  };
}

export function visitsInFlight(rollout: Rollout): (InFlight & { index: number })[] {
  return Object.entries(rollout.records).flatMap(([index, { inFlight }]) =>
    inFlight ? [{ ...inFlight, index: Number(index) }] : [],
  );
}

export function halts(state: VisitState | undefined): boolean {
  return state === 'failed' || state === 'rolled-back';
}

export function isSettled(state: VisitState | undefined): boolean {
  return state === 'done' || state === 'skipped' || state === 'gone';
}

export function hasBegun({ states, records }: Rollout, index: number): boolean {
  return states[index] === 'done' || (records[index]?.tries ?? 0) > 0;
}

export function visitsToStage(visits: Visit[], { states, leg = 0 }: Rollout): Visit[] {
  return visits.filter((visit) => visit.leg === leg && states[visit.index] === 'unstaged');
}

export function pauseBeforeHop(rollout: Rollout, leg: number): void {
  rollout.paused = rollout.betweenHops = true;
  rollout.leg = leg;
}

/** Whether the pause is the rollout's own, so that nobody may know of it. */
export function hasPausedItself({ betweenHops, awaitsReview, window, changes }: Rollout): boolean {
  const isForChange = (changes?.failure ?? changes?.asks) !== undefined;
  return betweenHops === true || awaitsReview === true || window === 'none' || isForChange;
}

/** For each host, the visit that shows its state: a halted one, else the first unfinished one, else the last. */
export function currentVisits(visits: Visit[], { states }: Rollout): Visit[] {
  const isAhead = (index: number): boolean => states[index] !== 'done' && states[index] !== 'gone';
  return visits
    .filter(({ index, visitsToHost }) => visitsToHost[0] === index)
    .map((first) => {
      const own = first.visitsToHost;
      return (
        visits[own.find((index) => halts(states[index])) ?? own.find(isAhead) ?? own.at(-1) ?? -1] ?? first
      );
    });
}

/** If a canary node has left or was skipped, the next node of its kind becomes the canary node. */
export function replaceCanaries(visits: Visit[], { states }: Rollout): void {
  if (!states.includes('gone') && !states.includes('skipped')) return;
  const wanting = new Set<string>();
  for (const visit of visits) {
    const { index, leg, scheduling } = visit;
    const kind = `${leg} ${scheduling.kind ?? ''}`;
    const isMissed = states[index] === 'gone' || states[index] === 'skipped';
    if (scheduling.kind === undefined || (isMissed && !scheduling.isCanary)) continue;
    if (isMissed) wanting.add(kind);
    else if (wanting.delete(kind))
      Object.assign(visit, { serial: true, scheduling: { ...scheduling, isCanary: true } });
  }
}

export function isEnding(rollout: Rollout): boolean {
  return rollout.aborted || rollout.lost !== undefined;
}

/** Whether no further node may start. */
export function isHolding(rollout: Rollout): boolean {
  return rollout.paused || isEnding(rollout) || rollout.states.some(halts);
}

export function recordStaging(rollout: Rollout, index: number, failure: Failure | undefined): void {
  // A command may have skipped the node while it was being staged.
  if (rollout.states[index] !== 'unstaged') return;
  const isGone = failure?.id === 'node-left';
  rollout.states[index] = isGone ? 'gone' : failure ? 'failed' : 'waiting';
  if (!failure || isGone) return;
  const tries = rollout.records[index]?.tries ?? 0;
  const left = leftAs(rollout, index) ?? 'serving';
  rollout.records[index] = { ...rollout.records[index], tries, outcome: { result: 'failed', failure, left } };
  noteLostCluster(rollout, failure);
}

export function recordStart(
  rollout: Rollout,
  upgradeId: string,
  visit: Visit,
  goal: Goal,
  nowMs: number,
): InFlight {
  const before = rollout.records[visit.index];
  const tries = (before?.tries ?? (rollout.states[visit.index] === 'done' ? 1 : 0)) + 1;
  const suffix = goal === 'rollback' ? `/rollback-${tries}` : tries > 1 ? `/try-${tries}` : '';
  const workflowId = `${upgradeId}/${visit.phase}/${visit.node.name}${suffix}`;
  const inFlight = { workflowId, goal, round: rollout.nextRound, startedAtMs: nowMs };

  rollout.nextRound += ROUNDS_PER_VISIT;
  rollout.states[visit.index] = 'active';
  rollout.records[visit.index] = { ...before, tries, inFlight };
  rollout.rollbacks = rollout.rollbacks.filter((index) => index !== visit.index);
  if (rollout.rollbacks.length === 0) rollout.rollsBackAll = rollout.rollsBackControlPlane = undefined;
  forgetWaits(rollout);
  return inFlight;
}

const STATE_AFTER: Record<Outcome['result'], VisitState> = {
  upgraded: 'done',
  deferred: 'waiting',
  gone: 'gone',
  'rolled-back': 'rolled-back',
  failed: 'failed',
};

/** A report may come twice, by signal and by reconciling; only the first counts. */
export function recordReport(rollout: Rollout, visit: Visit, report: Report, nowMs: number): boolean {
  const { index, outcome } = report;
  const record = rollout.records[index];
  if (record?.inFlight?.round !== report.round) return false;

  rollout.states[index] = STATE_AFTER[outcome.result];
  if (outcome.result === 'upgraded') {
    const pace = (rollout.pace[visit.phase] ??= { visits: 0, totalMs: 0 });
    pace.visits += 1;
    pace.totalMs += nowMs - record.inFlight.startedAtMs - (report.idleMs ?? 0);
  }
  if (outcome.result === 'upgraded' || outcome.result === 'rolled-back')
    noteUntested(rollout, index, outcome.untested);
  if (outcome.result === 'deferred' && outcome.isPostponed) (rollout.postponed ??= []).push(index);
  if (outcome.result === 'failed') noteLostCluster(rollout, outcome.failure);
  if (failureIn(outcome) && record.inFlight.goal === 'rollback') stopRollingBackAll(rollout);
  // The other API servers must not restart while this one may be down.
  if (outcome.result === 'failed' && outcome.left === 'unproved' && record.inFlight.goal === 'rollback')
    stopRollingBackControlPlane(rollout);

  if (outcome.result === 'gone' || (outcome.result === 'upgraded' && record.tries === 1 && !outcome.mending))
    Reflect.deleteProperty(rollout.records, index);
  else
    rollout.records[index] = {
      tries: record.tries,
      outcome: outcome.result === 'deferred' ? record.outcome : outcome,
      hasBegunChange: visit.nodePlan.role === 'control-plane' ? hasBegunChange(outcome, record) : undefined,
    };
  const hasWork = rollout.rollsBackControlPlane ? mayHaveNewControlPlane : canBePutBack;
  if (!hasWork(rollout, index)) rollout.rollbacks = rollout.rollbacks.filter((asked) => asked !== index);
  if (rollout.rollbacks.length === 0) rollout.rollsBackControlPlane = undefined;
  if (outcome.result === 'upgraded') rollout.approved &&= rollout.approved.filter((each) => each !== index);
  forgetWaits(rollout);
  return true;
}

function noteUntested(rollout: Rollout, index: number, untested: Untested[] = []): void {
  for (const what of UNTESTED) {
    const others = rollout.untested?.[what]?.filter((each) => each !== index);
    if (untested.includes(what)) (rollout.untested ??= {})[what] = [...(others ?? []), index];
    else if (rollout.untested && others) rollout.untested[what] = others;
  }
}

export function stopRollingBackAll(rollout: Rollout, keeps: (index: number) => boolean = () => false): void {
  if (rollout.rollsBackAll) rollout.rollbacks = rollout.rollbacks.filter(keeps);
  rollout.rollsBackAll = undefined;
}

function stopRollingBackControlPlane(rollout: Rollout): void {
  if (rollout.rollsBackControlPlane) rollout.rollbacks = [];
}

/** Clears the reasons for waiting. The next move computes them again. */
export function forgetWaits(rollout: Rollout): void {
  rollout.unapproved = rollout.awaitsWindow = rollout.cleared = undefined;
}

/** A block in one of these steps is as likely to be the cluster's fault as the node's, so the node is not skipped. */
const SHARED_STEPS: StepKey[] = ['gate', 'health', 'hook', 'drain', 'workloads'];

/** Skips a worker node that has just failed, until `maxFailures` nodes have been skipped. */
export function passOver(
  rollout: Rollout,
  visit: Visit,
  lastStagingGroup: number | undefined,
  maxFailures = 0,
): void {
  const { index, serial, leg, nodePlan } = visit;
  const failure = halts(rollout.states[index]) ? failureIn(rollout.records[index]?.outcome) : undefined;
  const isItsOwn =
    failure?.kind === 'node-failed' || (failure?.kind === 'blocked' && !SHARED_STEPS.includes(failure.step));
  const maySkip = nodePlan.role === 'worker' && !serial && leg === lastStagingGroup;
  if (!isItsOwn || !maySkip || (rollout.passedOver ?? 0) >= maxFailures) return;
  rollout.passedOver = (rollout.passedOver ?? 0) + 1;
  rollout.states[index] = 'skipped';
}

/** How its last visit left a node, if that visit failed. */
export function leftAs(rollout: Rollout, index: number): Left | undefined {
  const outcome = rollout.records[index]?.outcome;
  return outcome?.result === 'failed' ? outcome.left : undefined;
}

/** Whether the node may be running anything other than its old files, so that a rollback has work to do. */
export function canBePutBack(rollout: Rollout, index: number): boolean {
  const state = rollout.states[index];
  return state === 'done' || state === 'active' || (leftAs(rollout, index) ?? 'serving') !== 'serving';
}

/** True unless it is certain that the visit has left the old control plane. */
export function mayHaveNewControlPlane({ states, records }: Rollout, index: number): boolean {
  return states[index] === 'done' || states[index] === 'active' || records[index]?.hasBegunChange === true;
}

/** What `VisitRecord.hasBegunChange` is after this outcome. */
function hasBegunChange(outcome: Outcome, before: VisitRecord): true | undefined {
  if (outcome.result === 'rolled-back' && outcome.controlPlane !== undefined) return undefined;
  const isUntouched =
    outcome.result === 'deferred' ||
    (outcome.result === 'failed' &&
      outcome.left === 'serving' &&
      !outcome.hasNewControlPlane &&
      outcome.failure.step !== 'kubeadm');
  return isUntouched ? before.hasBegunChange : true;
}

const MAX_REMAINS = 50;

export function recordRemains(rollout: Rollout, remnant: string): void {
  if (rollout.remains.length < MAX_REMAINS) rollout.remains.push(remnant);
  else rollout.remains[MAX_REMAINS] = 'and more, which the history of the workflow lists';
}

function noteLostCluster(rollout: Rollout, failure: Failure): void {
  if (failure.kind === 'superseded') rollout.lost ??= failure.message;
}
