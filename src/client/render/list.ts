import { formatDuration } from '../../domain/format.ts';
import { describePlanTarget } from '../../domain/plan/plan.ts';
import type { UpgradeSummary } from '../upgrades/view.ts';
import { dim, table, toned, widthOf, type Line, type Span } from './text.ts';
import { STATE_TONES } from './vocabulary.ts';

/** The columns to drop, in this order, if the window is too narrow. The id always stays, since people copy it. */
const EXPENDABLE = ['BY', 'VERSION', 'CLUSTER', 'STARTED'];

export function listLines(upgrades: UpgradeSummary[], width: number, nowMs: number): Line[] {
  if (upgrades.length === 0) return [['No operations yet. To see one: belay demo']];
  const columns: Record<string, (upgrade: UpgradeSummary) => Span> = {
    ID: ({ id }) => id,
    CLUSTER: ({ header }) => header.cluster.name,
    VERSION: ({ header }) => describePlanTarget(header),
    STATE: ({ state, workerAlive }) =>
      workerAlive === false ? toned('warn', `${state} (no worker)`) : toned(STATE_TONES[state], state),
    NODES: ({ done, total }) => (total === undefined ? '-' : `${done}/${total}`),
    STARTED: ({ header }) => `${formatDuration(nowMs - header.startedAtMs)} ago`,
    BY: ({ header }) => header.startedBy,
  };
  const without = (dropped: string[]): Line[] => {
    const kept = Object.entries(columns).filter(([heading]) => !dropped.includes(heading));
    return table([
      kept.map(([heading]) => dim(heading)),
      ...upgrades.map((upgrade) => kept.map(([, cell]) => cell(upgrade))),
    ]);
  };
  for (let dropped = 0; dropped < EXPENDABLE.length; dropped++) {
    const lines = without(EXPENDABLE.slice(0, dropped));
    if (lines.every((line) => widthOf(line) <= width)) return lines;
  }
  return without(EXPENDABLE);
}
