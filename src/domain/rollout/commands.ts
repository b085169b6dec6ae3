import { isWorkloadName, MAX_WORKLOADS_IN_A_COMMAND } from '../drain/empty-dirs.ts';
import { OPERATIONS } from '../operations/index.ts';
import type { Visit } from '../plan/plan.ts';
import { typeOf } from '../plan/step-types.ts';
import type { RolloutPolicy } from '../spec.ts';
import { needsApproval } from './approval.ts';
import {
  canBePutBack,
  forgetWaits,
  halts,
  hasBegun,
  isEnding,
  mayHaveNewControlPlane,
  stopRollingBackAll,
  type Rollout,
} from './rollout.ts';
import { haltedControlPlane, rollBackControlPlane, soakOf, whyControlPlaneStays } from './soak.ts';

export const UPGRADE_VERBS = ['pause', 'resume', 'abort', 'set', 'accept-loss', 'commit'] as const;
export const NODE_VERBS = ['retry', 'skip', 'rollback', 'approve'] as const;

export type NodeVerb = (typeof NODE_VERBS)[number];
export type Verb = (typeof UPGRADE_VERBS)[number] | NodeVerb;

/** What a person tells an upgrade to do. */
export interface OperatorCommand {
  verb: Verb;
  node?: string;
  /** For a rollback, in place of a node: every worker. */
  all?: boolean;
  /** For a rollback, in place of a node: the control plane of every node. */
  controlPlane?: boolean;
  /** For `set`. */
  maxUnavailable?: number;
  /** For `accept-loss`. */
  workloads?: string[];
  by?: string;
  reason?: string;
}

interface CommandPolicy extends RolloutPolicy {
  /** Set when replaying an older history, in which `retry` applied only to the host's next visit. */
  retriesOneVisit?: boolean;
}

export const MAX_UNAVAILABLE = 1000;

const RECEIPTS_KEPT = 10;
const LONGEST_NAME = 253;

/** Anyone may send a signal with any payload. It should be a node's name, or `{node, by}`. */
export function commandFromSignal(verb: Verb, payload: unknown): OperatorCommand {
  const fields: Partial<Record<keyof OperatorCommand, unknown>> =
    typeof payload === 'object' && payload !== null ? payload : { node: payload };
  const text = (value: unknown): string | undefined =>
    typeof value === 'string' || typeof value === 'number' ? String(value).slice(0, LONGEST_NAME) : undefined;
  return {
    verb,
    node: isNodeVerb(verb) ? text(fields.node) : undefined,
    all: (verb === 'rollback' && fields.all === true) || undefined,
    controlPlane: (verb === 'rollback' && fields.controlPlane === true) || undefined,
    maxUnavailable:
      verb === 'set' && typeof fields.maxUnavailable === 'number' ? fields.maxUnavailable : undefined,
    workloads: verb === 'accept-loss' && areWorkloads(fields.workloads) ? fields.workloads : undefined,
    by: text(fields.by),
    reason: text(fields.reason),
  };
}

/** Why a command cannot be carried out now, if it cannot. */
export function refusalOf(
  command: OperatorCommand,
  visits: Visit[],
  rollout: Rollout,
  policy: CommandPolicy = {},
): string | undefined {
  if (rollout.stage === 'ended') return 'the operation has ended';
  if (command.verb === 'resume' || command.verb === 'abort') return undefined;
  if (rollout.stage === 'cleaning' || isEnding(rollout)) return 'the operation is ending';
  if (command.verb === 'set') {
    const { maxUnavailable: most = 0 } = command;
    const isValid = Number.isInteger(most) && most >= 1 && most <= MAX_UNAVAILABLE;
    return isValid ? undefined : `set needs {"maxUnavailable": N}, from 1 to ${MAX_UNAVAILABLE}`;
  }
  if (command.verb === 'accept-loss' && !areWorkloads(command.workloads))
    return `accept-loss needs 1 to ${MAX_WORKLOADS_IN_A_COMMAND} workloads, each as NAMESPACE/KIND/NAME, such as shop/Deployment/cache`;
  if (command.verb === 'commit') return soakOf(rollout) ? undefined : 'the control plane is not soaking';
  if (!isNodeVerb(command.verb)) return undefined;
  if (command.controlPlane) return whyControlPlaneStays(visits, rollout);
  if (rollout.rollsBackControlPlane) return 'the control plane is being rolled back';
  if (command.all)
    return workerNodesToRollBack(visits, rollout).length > 0
      ? undefined
      : 'no worker node can be rolled back';

  if (command.node === undefined) return `${command.verb} needs a node's name, or {"node": NAME}`;
  const visit = visitMeant(command, visits, rollout);
  if (!visit) return `the plan has no node named ${command.node}`;
  const state = rollout.states[visit.index] ?? 'unstaged';
  if (visitsToRetry(command, visits, rollout, policy).length > 0) return undefined;
  switch (command.verb) {
    case 'retry':
      return halts(state) || state === 'skipped'
        ? undefined
        : `${command.node} has not failed: it is ${state}`;
    case 'skip': {
      const { noSkip, maySkipControlPlane } = OPERATIONS[visit.nodePlan.operation];
      if (noSkip) return noSkip;
      if (visit.nodePlan.role === 'etcd')
        return `${command.node} is a member of etcd: the others must not go on without it`;
      if (visit.nodePlan.role === 'control-plane' && !maySkipControlPlane) {
        return `${command.node} is a control-plane node: workers must not get ahead of it`;
      }
      if (visit.leg !== visits.at(-1)?.leg) {
        return `the next hop would leave the kubelet of ${command.node} further behind than Kubernetes allows`;
      }
      return state === 'active' || state === 'done' || state === 'gone'
        ? `${command.node} is ${state} already`
        : undefined;
    }
    case 'rollback':
      if (visit.nodePlan.holdsBack && mayHaveNewControlPlane(rollout, visit.index))
        return whyControlPlaneStays(visits, rollout);
      return rollbackProblem(visit, rollout, lastStagingGroupBegun(visits, rollout));
    case 'approve': {
      const isAhead = (state === 'waiting' || state === 'unstaged') && needsApproval(policy, 'drain', visit);
      const isHeld = rollout.records[visit.index]?.inFlight?.approval !== undefined;
      return isAhead || isHeld ? undefined : `${command.node} is not waiting for approval`;
    }
  }
}

function lastStagingGroupBegun(visits: Visit[], rollout: Rollout): number {
  return visits.findLast(({ index }) => hasBegun(rollout, index))?.leg ?? 0;
}

function rollbackProblem(
  { nodePlan, node, leg, index }: Visit,
  rollout: Rollout,
  lastStagingGroup: number,
): string | undefined {
  const { noRollback } = OPERATIONS[nodePlan.operation];
  if (noRollback) return noRollback;
  if (nodePlan.leavesKubelet && rollout.states[index] === 'done')
    return `${node.name} still runs its old kubelet, and only a restore takes its control plane back`;
  const refusal = nodePlan.rollback.map((step) => typeOf(step).noRollback?.(step)).find(Boolean);
  if (refusal) return refusal;
  if (lastStagingGroup > leg)
    return `a later hop has begun, so the old kubelet of ${node.name} may be too far behind the control plane`;
  return canBePutBack(rollout, index) ? undefined : `${node.name} already runs its old kubelet`;
}

/** Active visits go last, since each rollback waits for the one before it to start. */
function workerNodesToRollBack(visits: Visit[], rollout: Rollout): number[] {
  const lastStagingGroup = lastStagingGroupBegun(visits, rollout);
  const isActive = (index: number): number => Number(rollout.states[index] === 'active');
  return visits
    .filter((visit) => visit.nodePlan.role === 'worker' && !rollbackProblem(visit, rollout, lastStagingGroup))
    .map(({ index }) => index)
    .sort((a, b) => isActive(a) - isActive(b) || b - a);
}

/** Records what the person wants. The workflow acts on it at its next safe point. */
export function applyCommand(
  command: OperatorCommand,
  visits: Visit[],
  rollout: Rollout,
  policy: CommandPolicy = {},
): void {
  const refusal = refusalOf(command, visits, rollout, policy);
  const number = (rollout.orders.at(-1)?.number ?? 0) + 1;
  rollout.orders = [...rollout.orders, { number, ...command, refusal }].slice(-RECEIPTS_KEPT);
  if (refusal) return;

  forgetWaits(rollout);
  if (command.verb === 'set') rollout.maxUnavailable = command.maxUnavailable;
  if (command.workloads)
    rollout.acceptedLosses = [...new Set([...(rollout.acceptedLosses ?? []), ...command.workloads])];
  if (command.verb === 'abort') stopRollingBackAll(rollout);
  // Keep the rollbacks of active visits: they were told to stop and skip their soak, so must not count as done.
  if (command.verb === 'pause') stopRollingBackAll(rollout, (index) => rollout.states[index] === 'active');
  if (command.verb === 'commit') rollout.soak &&= { ...rollout.soak, isCommitted: true };
  if (command.controlPlane) {
    rollBackControlPlane(visits, rollout);
    return;
  }
  if (command.all) {
    rollout.rollsBackAll = true;
    rollout.rollbacks = [...new Set([...rollout.rollbacks, ...workerNodesToRollBack(visits, rollout)])];
    return;
  }
  // On resume, forget the measured visit times, which fitted no window.
  if (command.verb === 'resume' && rollout.window === 'none')
    Object.assign(rollout, { window: undefined, pace: {} });
  if (command.verb === 'pause' || command.verb === 'resume') rollout.paused = command.verb === 'pause';
  if (command.verb === 'resume') {
    delete rollout.betweenHops;
    delete rollout.awaitsReview;
    delete rollout.changes?.failure;
  }
  // Once the clean-up has begun, the upgrade's result stands.
  if (command.verb === 'abort' && rollout.stage !== 'cleaning') rollout.aborted = true;

  const index = visitMeant(command, visits, rollout)?.index;
  if (index === undefined) return;
  if (command.verb === 'approve') {
    const inFlight = rollout.records[index]?.inFlight;
    if (inFlight) inFlight.approval = 'given';
    else rollout.approved = [...new Set(rollout.approved).add(index)];
    return;
  }
  rollout.rollbacks = rollout.rollbacks.filter((asked) => asked !== index);
  // Staging again comes first, so a fixed download is checked before any further node is touched.
  for (const halted of visitsToRetry(command, visits, rollout, policy))
    rollout.states[halted.index] = 'unstaged';
  if (command.verb === 'retry') delete rollout.soak?.failure;
  if (command.verb === 'retry' && rollout.states[index] !== 'active') rollout.states[index] = 'unstaged';
  if (command.verb === 'skip') rollout.states[index] = 'skipped';
  // Skipping a node also skips its later visits, which depend on this one. A retry restores them.
  for (const later of visits.slice(index + 1).filter(({ node }) => node.name === command.node)) {
    if (command.verb === 'skip') rollout.states[later.index] = 'skipped';
    if (command.verb === 'retry' && rollout.states[later.index] === 'skipped')
      rollout.states[later.index] = 'unstaged';
  }
  if (command.verb !== 'rollback') return;
  rollout.rollbacks.push(index);
  if (visits[index]?.nodePlan.holdsBack) rollout.soak = { leg: visits[index].leg };
}

/** Retries every halted visit of the host: they are staged together, so a later one can fail before the first runs. */
function visitsToRetry(
  command: OperatorCommand,
  visits: Visit[],
  rollout: Rollout,
  policy: CommandPolicy,
): Visit[] {
  if (command.verb !== 'retry' || policy.retriesOneVisit) return [];
  const own = visits.filter(({ node, index }) => node.name === command.node && halts(rollout.states[index]));
  const controlPlane = haltedControlPlane(visits, rollout);
  return own.some((visit) => controlPlane.includes(visit)) ? [...new Set([...own, ...controlPlane])] : own;
}

function isNodeVerb(verb: Verb): verb is NodeVerb {
  return NODE_VERBS.includes(verb as NodeVerb);
}

/** Picks one of a host's visits: for a rollback the last that has begun, otherwise the first unfinished one. */
function visitMeant({ verb, node }: OperatorCommand, visits: Visit[], rollout: Rollout): Visit | undefined {
  const own = visits.filter((visit) => visit.node.name === node);
  if (verb === 'rollback') return own.findLast(({ index }) => hasBegun(rollout, index)) ?? own[0];
  const isOver = ({ index }: Visit): boolean => ['done', 'gone'].includes(rollout.states[index] ?? '');
  return own.find((visit) => !isOver(visit)) ?? own.at(-1);
}

function areWorkloads(list: unknown): list is string[] {
  const fits = Array.isArray(list) && list.length > 0 && list.length <= MAX_WORKLOADS_IN_A_COMMAND;
  return fits && list.every(isWorkloadName);
}
