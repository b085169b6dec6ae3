import { indexesIn } from '../../../domain/fleet/fleet.ts';
import { commandsFor } from '../../../domain/fleet/notices.ts';
import { is, type MemberState } from '../../../domain/fleet/progress.ts';
import type { Hold } from '../../../domain/fleet/status.ts';
import { count, formatDuration } from '../../../domain/format.ts';
import type { Size } from '../../render/screen.ts';
import { conclusionLines } from '../../render/status.ts';
import {
  blocks,
  bold,
  clip,
  dim,
  labelled,
  paragraph,
  table,
  toned,
  type Line,
  type Tone,
} from '../../render/text.ts';
import { STATE_TONES } from '../../render/vocabulary.ts';
import type { FleetView } from '../reader.ts';

/** A larger stage shows only the clusters that are under way or need something. */
const LARGEST_STAGE_LISTED = 8;
const MAX_HOLDS_SHOWN = 5;

export function fleetBoardLines(view: FleetView, { width, height }: Size): Line[] {
  const { header, status, fleet, progress, contact } = view;
  const rows = fleet.stages.flatMap((stage, at) => {
    const indexes = indexesIn(fleet, at);
    const settled = indexes.filter((index) => is('isSettled', progress.states[index]));
    const shown = indexes.filter(
      (index) =>
        indexes.length <= LARGEST_STAGE_LISTED ||
        !['waiting', 'done', 'unchanged'].includes(progress.states[index] ?? ''),
    );
    const isSoaking = at === progress.stage && progress.soakUntilMs !== undefined;
    const soak = isSoaking
      ? `soaks for ${formatDuration((progress.soakUntilMs ?? 0) - Date.now())} more`
      : '';
    return [
      [bold(stage.name), dim(`${settled.length}/${indexes.length}`), soak],
      ...shown.map((index) => {
        const state = progress.states[index] ?? 'waiting';
        return [
          `  ${fleet.members[index]?.cluster.name ?? ''}`,
          toned(toneOf(state), state),
          detailOf(view, index),
        ];
      }),
    ];
  });
  const state = contact === 'live' ? status.state : `${status.state} (${contact.replace('-', ' ')})`;
  const lines = [
    [
      bold(`Fleet ${header.name}`),
      `  ${header.purpose}  `,
      toned(STATE_TONES[status.state], state),
      dim(`  ${status.done}/${status.total} clusters`),
    ],
    [dim(status.reason)],
    [],
    ...table(rows),
  ];
  const cut = lines.length > height ? [...lines.slice(0, Math.max(1, height - 1)), [dim('…')]] : lines;
  return cut.map((line) => clip(line, width));
}

function toneOf(state: MemberState): Tone {
  if (is('halts', state)) return 'bad';
  if (is('isAtWork', state)) return 'busy';
  if (state === 'waiting' || state === 'unchanged') return 'dim';
  return state === 'done' ? 'good' : 'warn';
}

function detailOf({ upgrades, progress }: FleetView, index: number): string {
  const { unserved, pausedFor } = progress.notes[index] ?? {};
  if (unserved) return `no worker could start: ${unserved}`;
  const upgrade = upgrades.get(index);
  if (!upgrade) return pausedFor && !is('isSettled', progress.states[index]) ? 'paused' : '';
  const { done, total, reason } = upgrade.status;
  return `${done}/${total} nodes; ${upgrade.contact === 'live' ? reason : 'no worker serves it'}`;
}

/** For pipes and logs, by subject. An entry is printed when it changes. */
export function logEntriesOf(view: FleetView): Map<string, string> {
  const { header, status, fleet, progress, contact } = view;
  const entries = fleet.members.flatMap(({ cluster: { name } }, index): [string, string][] => {
    const state = progress.states[index] ?? 'waiting';
    return state === 'waiting'
      ? []
      : [[name, [`${name}: ${state}`, detailOf(view, index)].filter(Boolean).join(', ')]];
  });
  const own = contact === 'live' ? `${status.state}: ${status.reason}` : wayOnForFleet(view);
  return new Map([...entries, ['', `fleet ${header.name}: ${own}`]]);
}

export function wayOnForFleet({ id, contact, embedded, header }: FleetView): string {
  if (contact === 'no-temporal')
    return `Temporal does not answer. Once it does: belay fleet watch --id ${id}`;
  if (header.digest === undefined) return 'Its simulated clusters ended with the demo.';
  return embedded
    ? `No worker serves the rollout. To start one, and lift any pause of the fleet: belay fleet resume --id ${id}`
    : 'No worker serves the rollout. Start belay worker on a machine that can use its gates and webhooks.';
}

/** What the operator needs to know or do in the rollout's current state. */
export function fleetConclusionLines(view: FleetView, width: number): Line[] {
  const { id, open, status, contact, header, endedAtMs = 0 } = view;
  if (!open) {
    const took = formatDuration(endedAtMs - header.startedAtMs);
    const words = `The ${header.purpose} of the fleet ${header.name} ${status.state === 'done' ? 'is done' : `has ended as ${status.state}`} after ${took}: ${status.reason}.`;
    return [
      ...paragraph([toned(STATE_TONES[status.state], status.state === 'done' ? '✓ ' : '✗ ')], words, width),
      ...labelled('report', [`belay fleet report --id ${id}`], width),
    ];
  }
  return blocks(
    holdLines(view, width),
    view.progress.paused ? paragraph([], `To go on: belay fleet resume --id ${id}`, width) : [],
    view.fleet.members.flatMap(({ cluster: { name } }, index) =>
      isPausedAlone(view, index)
        ? paragraph([], `${name} is paused: belay fleet resume ${name} --id ${id}`, width)
        : [],
    ),
    contact === 'live' ? [] : paragraph([], toned('warn', wayOnForFleet(view)), width),
  );
}

function isPausedAlone({ progress: { states, notes } }: FleetView, index: number): boolean {
  const { pausedFor, pause } = notes[index] ?? {};
  return states[index] === 'waiting' ? pausedFor === 'cluster' : pause === 'ordered' && pausedFor !== 'fleet';
}

function holdLines(view: FleetView, width: number): Line[] {
  const { holds } = view.status;
  const more = holds.length - MAX_HOLDS_SHOWN;
  return blocks(
    ...holds.slice(0, MAX_HOLDS_SHOWN).map((hold) => linesOfHold(hold, view, width)),
    more > 0 ? [[dim(`${count(more, 'more cluster')} like this; -o json has them all`)]] : [],
  );
}

function linesOfHold(hold: Hold, { id, upgrades }: FleetView, width: number): Line[] {
  const upgrade = [...upgrades.values()].find((each) => each.id === hold.upgradeId);
  const lines = [
    ...paragraph([], toned(hold.event === 'halted' ? 'bad' : 'warn', hold.words), width),
    ...labelled(hold.event === 'halted' ? 'cause' : 'more', hold.details, width),
  ];
  // The upgrade's own commands then name its id, as others may start before they are typed.
  return upgrade
    ? [...lines, ...conclusionLines({ ...upgrade, othersAreOpen: true }, width, Date.now())]
    : [...lines, ...labelled('next', commandsFor(hold, id).map(bold), width)];
}
