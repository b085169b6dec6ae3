// The planner and the scheduler, with a clock that jumps from one event to the next.
import type { ClusterState } from '../../../src/domain/facts/cluster-state.ts';
import { reportOn } from '../../../src/domain/operations/upgrade/planner.ts';
import { visitsOf, type Visit } from '../../../src/domain/plan/plan.ts';
import { newRollout, recordReport, recordStart } from '../../../src/domain/rollout/rollout.ts';
import { nextMove } from '../../../src/domain/rollout/schedule.ts';
import { nextOpening } from '../../../src/domain/rollout/windows.ts';
import { DEFAULT_SPEC, type Spec } from '../../../src/domain/spec.ts';
import { node, clusterState } from '../support/cluster-states.ts';

export const ZONE = 'topology.kubernetes.io/zone';

export interface Stay {
  visit: Visit;
  fromMs: number;
  toMs: number;
}

/** Park and Miller's generator. */
export function randomFrom(seed: number) {
  let state = (seed * 7919 + 104_729) % 2_147_483_647;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** The control plane is on the target already. `zones` gives each worker's. */
export function planOf(zones: string[], settings: Partial<Spec>, fields: Partial<ClusterState> = {}) {
  const spec = { ...DEFAULT_SPEC, to: '1.34.3', ...settings };
  const workers = zones.map((zone, index) => node(`w${index + 1}`, '1.33.4', { labels: { [ZONE]: zone } }));
  return {
    spec,
    ...reportOn(clusterState(spec.to, [node('cp1', spec.to), ...workers], { spec, ...fields })),
  };
}

/** `clash` says whether two nodes share a budget that cannot spare both. */
export function rollOut(
  { plan, spec }: ReturnType<typeof planOf>,
  durationOf: (visit: Visit) => number,
  startMs = 0,
  clash?: (a: Visit, b: Visit) => boolean,
) {
  const visits = visitsOf(plan);
  const rollout = { ...newRollout(visits.length), stage: 'rolling' as const };
  rollout.states.fill('waiting');
  const stays: Stay[] = [];
  let inFlight: (Stay & { round: number })[] = [];
  let nowMs = startMs;
  for (;;) {
    const move = nextMove(visits, rollout, { ...spec, mindsBudgets: clash !== undefined }, nowMs);
    if (move.kind === 'finish') return stays;
    if (move.kind === 'window') {
      rollout.window = nextOpening(spec.windows, nowMs, move.lengthMs);
      if (!rollout.window) throw new Error('no window is long enough');
    } else if (move.kind === 'consult') {
      rollout.cleared =
        move.candidates.find((each) => !move.active.some((other) => clash(each, other)))?.index ?? 'none';
    } else if (move.kind === 'start') {
      const stay = { visit: move.visit, fromMs: nowMs, toMs: nowMs + durationOf(move.visit) };
      stays.push(stay);
      inFlight.push({ ...stay, round: recordStart(rollout, 'u', move.visit, move.goal, nowMs).round });
    } else {
      nowMs = Math.min(move.untilMs ?? Infinity, ...inFlight.map(({ toMs }) => toMs));
      if (nowMs === Infinity) throw new Error('it waits for nothing');
      for (const { visit, round } of inFlight.filter(({ toMs }) => toMs <= nowMs))
        recordReport(rollout, visit, { index: visit.index, round, outcome: { result: 'upgraded' } }, nowMs);
      inFlight = inFlight.filter(({ toMs }) => toMs > nowMs);
    }
  }
}

/** For each start, all that are out at that moment. */
export function companies(stays: Stay[]) {
  return stays.map(({ fromMs: atMs }) =>
    stays.filter(({ fromMs, toMs }) => fromMs <= atMs && atMs < toMs).map(({ visit }) => visit),
  );
}
