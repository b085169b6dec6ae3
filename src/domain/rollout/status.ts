import { count, listSome } from '../format.ts';
import { OPERATIONS, type Goal } from '../operations/index.ts';
import type { Visit } from '../plan/plan.ts';
import type { VisitRole } from '../plan/step-type.ts';
import { describeComparison, describeLoss } from '../proof/cluster-features.ts';
import { describeUntested, UNTESTED } from '../proof/untested.ts';
import type { Outcome } from '../visit/visit.ts';
import { approvalsWanted } from './approval.ts';
import {
  currentVisits,
  halts,
  hasBegun,
  isEnding,
  isHolding,
  isSettled,
  visitsInFlight,
  visitsToStage,
  type Rollout,
  type VisitState,
} from './rollout.ts';
import { expectedMs } from './schedule.ts';
import { describeSoak, soakOf } from './soak.ts';

/** `pausing`, `halting` and `aborting` wait for the nodes in flight. `incomplete` left a node out, or lost something. */
export type UpgradeState =
  | 'starting'
  | 'running'
  | 'soaking'
  | 'awaiting-approval'
  | 'awaiting-addon'
  | 'pausing'
  | 'paused'
  | 'halting'
  | 'halted'
  | 'aborting'
  | 'done'
  | 'incomplete'
  | 'aborted'
  | 'failed';

/** The answer to the status query, and the core of `belay status`. */
export interface Status {
  state: UpgradeState;
  /** What it is doing, or what it waits for. */
  reason: string;
  done: number;
  total: number;
  /** An estimate of the work that is left; absent once it has ended. */
  leftMs?: number;
  /** When the control plane's soak ends, while it lasts. */
  soakUntilMs?: number;
  nodes: NodeStatus[];
  remains: string[];
  /** What the proofs so far could not test. Undefined rather than empty. */
  untested?: string[];
  /** The result of the latest comparison of the cluster with its start. */
  comparison?: string[];
  /** The addons' upgrades that are proved. */
  addons?: string[];
  /** What the distribution's own inventory must say, after what has been done so far. */
  inventoryLines?: string[];
}

export interface NodeStatus {
  name: string;
  role: VisitRole;
  state: VisitState;
  kubeletFrom: string;
  kubeletTo: string;
  /** Set while the node's visit is active. */
  visit?: { workflowId: string; goal: Goal; startedAtMs: number };
  /** The action that waits for a person's approval. */
  awaitsApproval?: 'drain' | 'uncordon';
  /** The outcome of the node's last visit, if that did not go as planned. */
  outcome?: Outcome;
}

export function stateOf(rollout: Rollout): UpgradeState {
  const wanted = approvalsWanted(rollout);
  const isAtWork = rollout.states.some((state, index) => state === 'active' && !wanted.has(index));
  const busy = isAtWork || rollout.rollbacks.length > 0 || rollout.changes?.doing !== undefined;
  if (rollout.stage === 'ended') {
    if (rollout.lost !== undefined) return 'failed';
    if (rollout.aborted) return 'aborted';
    return rollout.states.includes('skipped') || rollout.missed || describeLoss(rollout.comparing)
      ? 'incomplete'
      : 'done';
  }
  if (isEnding(rollout)) return 'aborting';
  if (rollout.stage === 'claiming') return 'starting';
  if (rollout.stage === 'cleaning') return 'running';
  if (rollout.states.some(halts)) return busy ? 'halting' : 'halted';
  if (rollout.paused) return busy ? 'pausing' : 'paused';
  if (soakOf(rollout)) return 'soaking';
  if (rollout.changes?.awaits !== undefined && !busy) return 'awaiting-addon';
  return wanted.size > 0 && !busy ? 'awaiting-approval' : 'running';
}

function namesOf(visits: Visit[]): string {
  return listSome([...new Set(visits.map(({ node }) => node.name))]);
}

export function reasonOf(visits: Visit[], rollout: Rollout): string {
  const named = (test: (state: VisitState | undefined) => boolean): string =>
    namesOf(visits.filter(({ index }) => test(rollout.states[index])));
  const active = named((state) => state === 'active') || 'a rollback';

  const { done } = OPERATIONS[visits[0]?.nodePlan.operation ?? 'upgrade'];
  const staging = namesOf(visitsToStage(visits, rollout));
  const waits = waitsOf(visits, rollout);
  const soak = describeSoak(visits, rollout);
  const soakFailure = rollout.soak?.failure
    ? `, as the soak has failed: ${rollout.soak.failure.message}`
    : '';
  if (rollout.stage === 'cleaning') return 'cleaning up';
  if (rollout.rollsBackControlPlane) return `rolling the control plane back${soakFailure}`;
  const { doing, awaits, asks, failure } = rollout.changes ?? {};
  if (doing !== undefined) return doing;
  switch (stateOf(rollout)) {
    case 'starting':
      return "taking the cluster's Lease";
    case 'running':
      if (staging && !rollout.awaitsWindow) return `staging ${staging}`;
      if (rollout.states.includes('active')) return [`working on ${active}`, ...waits].join('; ');
      return waits[0] ?? 'choosing the next node';
    case 'soaking':
      return soak ?? '';
    case 'awaiting-addon':
      return `waiting for ${awaits ?? ''}`;
    case 'awaiting-approval':
      return waits.join('; ');
    case 'pausing':
    case 'halting':
      return [`waiting for ${active} to finish`, ...waits].join('; ');
    case 'aborting':
      return rollout.states.includes('active') ? `waiting for ${active} to finish or go back` : 'ending';
    case 'paused': {
      const cause = failure ?? asks;
      if (cause) return `waiting for resume, as ${cause.message}`;
      if (rollout.awaitsReview) return `waiting for resume, as ${describeLoss(rollout.comparing) ?? ''}`;
      if (rollout.window === 'none')
        return 'waiting for resume, as nodes have taken longer than any window lasts';
      if (soak) return `waiting for resume; ${soak}`;
      const next = rollout.betweenHops && visits.find(({ leg }) => leg === rollout.leg);
      return `waiting for resume${next ? ` before the hop to ${next.nodePlan.kubeletTo}` : ''}`;
    }
    case 'halted':
      return `waiting for a decision on ${named(halts)}${soakFailure}`;
    case 'done':
      return `${count(countNodes(visits, rollout).total, 'node')} ${done} and proved`;
    case 'incomplete': {
      const [skipped, missed] = [named((state) => state === 'skipped'), listSome(rollout.missed ?? [])];
      return [
        skipped && `skipped ${skipped}`,
        missed && `left ${missed}, which joined meanwhile`,
        describeLoss(rollout.comparing),
      ]
        .filter(Boolean)
        .join('; ');
    }
    case 'aborted': {
      const left = named((state) => state !== 'done' && state !== 'gone');
      const noneLeft = visits.length > 0 ? `every node had been ${done}` : 'its plan changed no node';
      const nodes = left ? `not ${done}: ${left}` : noneLeft;
      return [nodes, failure?.message, failure?.done].filter(Boolean).join('; ');
    }
    case 'failed':
      return rollout.lost ?? '';
  }
}

/** What holds the next visit back, other than maxUnavailable. */
function waitsOf(visits: Visit[], rollout: Rollout): string[] {
  const { window, awaitsWindow, cleared } = rollout;
  const wanted = approvalsWanted(rollout);
  const held = wanted.size > 0 ? visits.filter(({ index }) => wanted.has(index)) : [];
  const approvals = (['uncordon', 'drain'] as const).map((act) => {
    const names = namesOf(held.filter(({ index }) => wanted.get(index) === act));
    return names && `waiting for approval to ${act} ${names}`;
  });
  const failing = namesOf(
    visitsInFlight(rollout).flatMap(({ index, isFailing }) => (isFailing ? (visits[index] ?? []) : [])),
  );
  return [
    failing && `starting no other node, as ${failing} has failed`,
    ...approvals,
    awaitsWindow && typeof window === 'object' ? `waiting for the window that opens ${window.words}` : '',
    typeof cleared === 'string' ? cleared : '',
  ].filter((wait) => wait !== '');
}

/** Zones, budgets or a busy Temporal may keep a rollout below maxUnavailable. Adds one for a slot being refilled. */
function widthInUse(visits: Visit[], rollout: Rollout, maxUnavailable: number): number {
  const limit = rollout.maxUnavailable ?? maxUnavailable;
  const next = visits[rollout.states.indexOf('waiting')];
  const inFlight = visitsInFlight(rollout);
  const abreast = inFlight.filter(
    ({ index }) => visits[index]?.phase === next?.phase && !visits[index]?.serial,
  );
  // While the rollout is held, few nodes are in flight, which says nothing about its later pace.
  const isHeld = isHolding(rollout) || rollout.awaitsWindow === true || rollout.unapproved !== undefined;
  if (abreast.length === 0 || isHeld || inFlight.some(({ isFailing }) => isFailing)) return limit;
  return Math.min(limit, abreast.length + 1);
}

/** Counts only work, not waits for a window or a person. */
function estimateLeftMs(visits: Visit[], rollout: Rollout, maxUnavailable: number, nowMs: number): number {
  const width = widthInUse(visits, rollout, maxUnavailable);
  let leftMs = 0;
  for (const visit of visits) {
    const { index, serial } = visit;
    if (isSettled(rollout.states[index])) continue;
    const usualMs = expectedMs(rollout, visit);
    const spentMs = nowMs - (rollout.records[index]?.inFlight?.startedAtMs ?? nowMs);
    // A visit that is late is expected to take as long again as it is late.
    leftMs += Math.max(Math.abs(usualMs - spentMs), usualMs / 10) / (serial ? 1 : width);
  }
  return Math.round(leftMs);
}

export function untestedIn(visits: Visit[], rollout: Rollout): string[] | undefined {
  const lines = UNTESTED.flatMap((what) => {
    const indexes = new Set(rollout.untested?.[what]);
    return indexes.size > 0
      ? describeUntested(what, namesOf(visits.filter(({ index }) => indexes.has(index))))
      : [];
  });
  return lines.length > 0 ? lines : undefined;
}

function wasRemediated(outcome: Outcome | undefined): boolean {
  return outcome?.result === 'upgraded' && outcome.mending !== undefined;
}

/** Counts each host once, however many visits it has. Hosts that have left the cluster do not count. */
export function countNodes(visits: Visit[], rollout: Rollout): Pick<Status, 'done' | 'total'> {
  const hosts = currentVisits(visits, rollout).filter(({ index }) => rollout.states[index] !== 'gone');
  return { done: hosts.filter(({ index }) => rollout.states[index] === 'done').length, total: hosts.length };
}

export function statusOf(visits: Visit[], rollout: Rollout, maxUnavailable: number, nowMs: number): Status {
  const wanted = approvalsWanted(rollout);
  const nodes = currentVisits(visits, rollout).map(({ index, node, nodePlan }): NodeStatus => {
    const state = rollout.states[index] ?? 'unstaged';
    const { inFlight, outcome } = rollout.records[index] ?? {};
    return {
      name: node.name,
      role: nodePlan.role,
      state,
      kubeletFrom: nodePlan.kubeletFrom,
      kubeletTo: nodePlan.kubeletTo,
      visit: inFlight && {
        workflowId: inFlight.workflowId,
        goal: inFlight.goal,
        startedAtMs: inFlight.startedAtMs,
      },
      awaitsApproval: wanted.get(index),
      outcome:
        halts(state) || state === 'skipped' || (state === 'done' && wasRemediated(outcome))
          ? outcome
          : undefined,
    };
  });
  return {
    state: stateOf(rollout),
    reason: reasonOf(visits, rollout),
    ...countNodes(visits, rollout),
    leftMs: rollout.stage === 'ended' ? undefined : estimateLeftMs(visits, rollout, maxUnavailable, nowMs),
    soakUntilMs: soakOf(rollout)?.untilMs,
    nodes,
    remains: rollout.remains,
    untested: untestedIn(visits, rollout),
    comparison: describeComparison(rollout.comparing),
    addons: rollout.changes?.addons,
    inventoryLines: visits.findLast(({ index }) => hasBegun(rollout, index))?.inventoryLines,
  };
}
