/** The facts of a report, shared by all of its formats. */
import { groupedBy } from '../../domain/group-by.ts';
import type { NodeStatus } from '../../domain/rollout/status.ts';
import { STEP_TITLES, type StepKey } from '../../domain/visit/step-keys.ts';
import {
  describeOutcome,
  failureIn,
  type Failure,
  type Versions,
  type VisitProgress,
} from '../../domain/visit/visit.ts';
import { kubeletOf } from '../render/vocabulary.ts';
import type { PastVisit } from '../upgrades/archive.ts';
import type { Decision, Decisions } from '../upgrades/decisions.ts';
import type { UpgradeView } from '../upgrades/view.ts';

/** A period that is still going on ends at the time of the report. */
export interface Period {
  fromMs: number;
  toMs: number;
}

export type TakenStep = Omit<VisitProgress, 'sinceMs'> & Period;

export interface NodeAccount extends Pick<NodeStatus, 'name' | 'role' | 'state'> {
  before: Partial<Versions>;
  /** Empty if belay cannot be sure of the versions. */
  after: Partial<Versions>;
  visits: (PastVisit & { steps: TakenStep[] })[];
  cordons: Period[];
  evicted: number;
  deleted: string[];
}

export interface FailedVisit {
  node: string;
  atMs: number;
  failure: Failure;
  recoveryFailure?: Failure;
  /** The state in which the node was left. */
  done?: string;
}

export interface Account extends Period {
  view: UpgradeView;
  nodes: NodeAccount[];
  failedVisits: FailedVisit[];
  orders: Decision[];
}

export function accountOf(
  view: UpgradeView,
  visits: PastVisit[],
  decisions: Decisions,
  nowMs: number,
): Account {
  const toMs = view.open ? nowMs : view.asOfMs;
  const byNode = groupedBy(visits, ({ node }) => node);
  const firstPlanned = new Map(
    view.plannedVisits.toReversed().map(({ node, nodePlan }) => [node.name, nodePlan]),
  );
  const nodes = view.status.nodes.map((node) =>
    nodeAccountOf(node, firstPlanned.get(node.name)?.kubeletFrom, byNode.get(node.name) ?? [], toMs),
  );

  const ofVisits = visits.flatMap(({ node, journal, endedAtMs = toMs }): FailedVisit[] => {
    const outcome = journal?.outcome;
    const failure = failureIn(outcome);
    if (!outcome || !failure) return [];
    const recoveryFailure = outcome.result === 'failed' ? outcome.recoveryFailure : undefined;
    return [{ node, atMs: endedAtMs, failure, recoveryFailure, done: describeOutcome(node, outcome) }];
  });
  // Add the failures that no journal holds: staging has no visit, and a terminated visit records no outcome.
  const others = [
    ...decisions.stagingFailures.map(({ index, ...rest }) => ({
      node: view.plannedVisits[index]?.node.name ?? '',
      ...rest,
    })),
    ...view.status.nodes.flatMap(({ name, outcome }) => {
      const failure = failureIn(outcome);
      return failure ? [{ node: name, atMs: view.asOfMs, failure }] : [];
    }),
  ];
  const keyOf = ({ node, failure }: FailedVisit): string => `${node} ${failure.message}`;
  const known = new Set(ofVisits.map(keyOf));
  const unknown = [...groupedBy(others, keyOf)].flatMap(([key, [first]]) => (known.has(key) ? [] : first));
  const failedVisits = [...ofVisits, ...unknown].sort((a, b) => a.atMs - b.atMs);
  return { view, fromMs: view.header.startedAtMs, toMs, nodes, failedVisits, orders: decisions.orders };
}

function nodeAccountOf(
  node: NodeStatus,
  kubeletFrom: string | undefined,
  visits: PastVisit[],
  nowMs: number,
): NodeAccount {
  const journals = visits.flatMap(({ journal }) => journal ?? []);
  const before = journals.find((journal) => journal.before)?.before ?? {
    kubeletVersion: kubeletFrom || undefined,
  };
  const kubeletVersion = kubeletOf(node);
  const proved = journals.findLast(({ after }) => after)?.after ?? before;
  return {
    name: node.name,
    role: node.role,
    state: node.state,
    before,
    after:
      kubeletVersion === undefined
        ? {}
        : proved.kubeletVersion === kubeletVersion
          ? proved
          : { kubeletVersion },
    visits: visits.map((visit) => ({ ...visit, steps: stepsOf(visit, nowMs) })),
    cordons: joined(
      journals.flatMap(({ cordons }) => cordons),
      nowMs,
    ),
    evicted: journals.reduce((sum, { evicted }) => sum + evicted, 0),
    deleted: journals.flatMap(({ deleted }) => deleted),
  };
}

function stepsOf({ journal, endedAtMs }: PastVisit, nowMs: number): TakenStep[] {
  return (journal?.steps ?? []).map(({ sinceMs, ...step }, place, all) => ({
    ...step,
    fromMs: sinceMs,
    toMs: Math.max(sinceMs, all[place + 1]?.sinceMs ?? endedAtMs ?? nowMs),
  }));
}

/** Merges cordon periods: a cordon left by a failed visit lasts until a later visit uncordons the node. */
function joined(cordons: { fromMs: number; toMs?: number }[], nowMs: number): Period[] {
  const periods: Period[] = [];
  let fromMs: number | undefined;
  for (const cordon of cordons) {
    fromMs ??= cordon.fromMs;
    if (cordon.toMs === undefined) continue;
    periods.push({ fromMs, toMs: cordon.toMs });
    fromMs = undefined;
  }
  return fromMs === undefined ? periods : [...periods, { fromMs, toMs: Math.max(fromMs, nowMs) }];
}

export function lengthOf(periods: Period[]): number {
  return periods.reduce((sum, { fromMs, toMs }) => sum + toMs - fromMs, 0);
}

export function titleOfStep({ step, goingBack }: { step: StepKey; goingBack: boolean }): string {
  return `${goingBack ? 'back: ' : ''}${STEP_TITLES[step]}`;
}
