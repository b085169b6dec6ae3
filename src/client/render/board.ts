import { formatDuration } from '../../domain/format.ts';
import { groupsOf } from '../../domain/group-by.ts';
import { OPERATIONS } from '../../domain/operations/index.ts';
import { describePlanTarget } from '../../domain/plan/plan.ts';
import { halts, isSettled, type VisitState } from '../../domain/rollout/rollout.ts';
import type { NodeStatus } from '../../domain/rollout/status.ts';
import type { UpgradeView } from '../upgrades/view.ts';
import type { Size } from './screen.ts';
import { bold, clip, dim, fit, toned, type Line, type Span, type Tone } from './text.ts';
import {
  STATE_TONES,
  describeFailure,
  describeStep,
  failureOf,
  kubeletOf,
  remediationOf,
} from './vocabulary.ts';

const LOOKS: Record<VisitState, { mark: string; tone: Tone; word: string }> = {
  unstaged: { mark: '·', tone: 'dim', word: 'to be staged' },
  waiting: { mark: '·', tone: 'dim', word: 'waiting' },
  active: { mark: '›', tone: 'busy', word: 'at work' },
  done: { mark: '✓', tone: 'good', word: 'done' },
  failed: { mark: '✗', tone: 'bad', word: 'failed' },
  'rolled-back': { mark: '↺', tone: 'bad', word: 'rolled back' },
  skipped: { mark: '-', tone: 'warn', word: 'skipped' },
  gone: { mark: '-', tone: 'dim', word: 'gone' },
};

const GAP = '  ';
const MARK_WIDTH = 2;
const WIDEST_BAR = 36;
const NARROWEST_BAR = 6;
const STEP_WIDTH = '3/10 baseline and snapshot'.length;
const STATE_WIDTH = 'not upgraded'.length;
const NARROWEST_NOTE = 12;
/** The width that notes get before the role and version columns are shown, since notes matter more. */
const ROOMY_NOTE = 40;
/** The title, the bar, the reason, a blank line and the table's heading. */
const LINES_ABOVE_ROWS = 5;

/** The time for which a board is drawn. */
interface Moment {
  nowMs: number;
  /** The mark for active nodes, on a board that is redrawn. */
  spinner?: string;
}

interface Column {
  heading: string;
  width: number;
  align?: 'right';
  cell(node: NodeStatus): Span;
}

/** An upgrade at a glance, within `size` at any node count. */
export function boardLines(view: UpgradeView, size: Size, moment: Moment): Line[] {
  const { header, status } = view;
  const note = view.note && view.contact === 'live' ? ` · ${view.note.text}` : '';
  const lines: Line[] = [
    [bold(header.cluster.name), `  ${describePlanTarget(header)}`, dim(header.access ? '' : '  simulated')],
    progressLine(view, size.width),
    [toned(STATE_TONES[status.state], status.state), `  ${status.reason}`, dim(note)],
    ...(status.total > 0 ? [[], ...tableLines(view, size, moment)] : []),
  ];
  return lines.slice(0, size.height).map((line) => clip(line, size.width));
}

function progressLine({ status, contact }: UpgradeView, width: number): Line {
  const { done, total, leftMs, state } = status;
  const showsTimeLeft = leftMs !== undefined && contact === 'live' && state === 'running' && done < total;
  const figures = [`${done}/${total} nodes`, dim(showsTimeLeft ? `  about ${roughly(leftMs)} left` : '')];
  // Sized for the longest figures, so the bar's width does not change.
  const barWidth = Math.min(WIDEST_BAR, width - `  ${total}/${total} nodes  about 10h 10m left`.length);
  if (barWidth < NARROWEST_BAR) return figures;
  const filled = total === 0 ? barWidth : Math.floor((barWidth * done) / total);
  return [toned(STATE_TONES[state], '━'.repeat(filled)), dim('─'.repeat(barWidth - filled)), GAP, ...figures];
}

/** An estimate should not look more exact than it is. */
function roughly(ms: number): string {
  const unitMs = ms < 60_000 ? 5000 : 60_000;
  return formatDuration(Math.ceil(ms / unitMs) * unitMs);
}

function tableLines(view: UpgradeView, size: Size, moment: Moment): Line[] {
  const { nodes } = view.status;
  const columns = columnsFor(view, size.width, moment.nowMs);
  const noteWidth = spareWidth(columns, size.width) - GAP.length;
  const linesFree = size.height - LINES_ABOVE_ROWS;
  // A narrow window gives each note a line of its own, if it is tall enough for that.
  const notesBelow = noteWidth < ROOMY_NOTE && view.visits.size * 2 < linesFree;
  const room = linesFree - (notesBelow ? view.visits.size : 0);
  const shown = new Set(nodes.length <= room ? nodes : mostRelevant(nodes, Math.max(1, room - 1)));
  const hidden = nodes.filter((node) => !shown.has(node));

  const row = (mark: Span, cellOf: (column: Column) => Span): Line => [
    ...fit([mark], MARK_WIDTH),
    ...columns.flatMap((column) => [GAP, ...fit([cellOf(column)], column.width, column.align)]).slice(1),
  ];
  const nodeLines = (node: NodeStatus): Line[] => {
    const cells = row(markOf(node, view, moment), (column) => column.cell(node));
    if (notesBelow && view.visits.has(node.name)) return [cells, ['    ', noteOf(node, view)]];
    return [noteWidth < NARROWEST_NOTE ? cells : [...cells, GAP, noteOf(node, view)]];
  };
  return [
    row('', ({ heading }) => dim(heading)),
    ...[...shown].flatMap(nodeLines),
    ...(hidden.length > 0 ? [summaryOf(hidden)] : []),
  ];
}

function spareWidth(columns: Column[], width: number): number {
  return columns.reduce((left, column) => left - column.width - GAP.length, width - MARK_WIDTH + GAP.length);
}

/** Widths depend only on the window and the plan, so columns do not shift as the upgrade runs. */
function columnsFor(view: UpgradeView, width: number, nowMs: number): Column[] {
  const timed =
    view.open &&
    !['halted', 'paused', 'awaiting-approval', 'awaiting-addon', 'soaking'].includes(view.status.state);
  const showsSteps = timed || view.visits.size > 0;
  const longestName = Math.max('NODE'.length, ...view.status.nodes.map(({ name }) => name.length));
  const nameWidth = Math.min(longestName, Math.max(8, Math.floor(width * 0.4)));

  const name: Column = { heading: 'NODE', width: nameWidth, cell: (node) => node.name };
  const role: Column = { heading: 'ROLE', width: 13, cell: (node) => dim(node.role) };
  const kubelet: Column = { heading: 'KUBELET', width: 7, cell: (node) => dim(kubeletOf(node) ?? '') };
  const step: Column = {
    heading: timed ? 'STEP' : 'STATE',
    width: Math.min(showsSteps ? STEP_WIDTH : STATE_WIDTH, width - MARK_WIDTH - nameWidth - GAP.length),
    cell: (node) => stepOf(node, view),
  };
  const time: Column = {
    heading: 'TIME',
    width: 7,
    align: 'right',
    cell: (node) => {
      const sinceMs = view.visits.get(node.name)?.progress?.sinceMs;
      return sinceMs === undefined ? '' : formatDuration(nowMs - sinceMs);
    },
  };
  const deadline: Column = {
    heading: 'DEADLINE',
    width: 10,
    align: 'right',
    cell: (node) => {
      const atMs = view.contact === 'live' ? view.visits.get(node.name)?.note?.deadlineAtMs : undefined;
      return atMs === undefined ? '' : dim(`in ${formatDuration(atMs - nowMs)}`);
    },
  };

  const clocks = timed ? [time, deadline] : [];
  const roomy = [
    [name, role, kubelet, step, ...clocks],
    [name, kubelet, step, ...clocks],
  ].find((columns) => spareWidth(columns, width) >= GAP.length + ROOMY_NOTE);
  const tight = [
    [name, step, ...clocks],
    [name, step, ...clocks.slice(0, 1)],
  ].find((columns) => spareWidth(columns, width) >= 0);
  return roomy ?? tight ?? [name, step];
}

function markOf({ state }: NodeStatus, view: UpgradeView, { spinner }: Moment): Span {
  const { mark, tone } = LOOKS[state];
  return toned(tone, (state === 'active' && view.contact === 'live' ? spinner : undefined) ?? mark);
}

function stepOf(node: NodeStatus, view: UpgradeView): Span {
  const progress = view.visits.get(node.name)?.progress;
  if (progress) return toned(progress.goingBack ? 'warn' : 'busy', describeStep(progress, node.role));
  const { tone, word } = LOOKS[node.state];
  return toned(tone, wordFor(node.state, view) ?? word);
}

/** The words for unfinished nodes once the upgrade has ended. */
function wordFor(state: VisitState, { open, header }: UpgradeView): string | undefined {
  if (open) return undefined;
  if (state === 'active') return 'interrupted';
  return state === 'waiting' || state === 'unstaged' ? `not ${OPERATIONS[header.purpose].done}` : undefined;
}

function noteOf(node: NodeStatus, view: UpgradeView): Span {
  const failure = failureOf(node);
  return failure
    ? describeFailure(failure)
    : dim(view.visits.get(node.name)?.note?.text ?? remediationOf(node) ?? '');
}

/** Picks failed nodes, then active ones, then those nearest the rollout's position. Keeps the plan's order. */
function mostRelevant(nodes: NodeStatus[], most: number): NodeStatus[] {
  const firstUnsettled = nodes.findIndex(({ state }) => !isSettled(state));
  const front = firstUnsettled === -1 ? nodes.length : firstUnsettled;
  const rankOf = ({ state }: NodeStatus): number => {
    if (halts(state)) return 0;
    if (state === 'active') return 1;
    return state === 'skipped' ? 2 : 3;
  };
  return nodes
    .map((node, index) => ({ node, index, rank: rankOf(node), distance: Math.abs(index - front) }))
    .sort((a, b) => a.rank - b.rank || a.distance - b.distance)
    .slice(0, most)
    .sort((a, b) => a.index - b.index)
    .map(({ node }) => node);
}

function summaryOf(hidden: NodeStatus[]): Line {
  const counts = groupsOf(hidden, ({ state }) => state).map(
    (same) => `${same.length} ${LOOKS[same[0].state].word}`,
  );
  return [dim(`  and ${hidden.length} more: ${counts.join(', ')}`)];
}
