import { count, formatDuration } from '../../domain/format.ts';
import { OPERATIONS } from '../../domain/operations/index.ts';
import { withReason } from '../../domain/rollout/orders.ts';
import type { UpgradeView } from '../upgrades/view.ts';
import { advised } from './advice.ts';
import { boardLines } from './board.ts';
import { afterEnd } from './ending.ts';
import { failureLines } from './failure.ts';
import { inventoryBlock } from './plan.ts';
import { snapshotLines, webhookLines } from './side-notes.ts';
import { blocks, bold, labelled, paragraph, toned, type Line } from './text.ts';
import { describeTarget } from './vocabulary.ts';

/** A board that is printed once may be taller than the window, but must not list 5,000 nodes. */
export const TALLEST_BOARD = 30;
const MAX_APPROVALS_SHOWN = 5;

export function statusLines(view: UpgradeView, width: number, nowMs: number): Line[] {
  const { startedAtMs, startedBy, startReason, fleetId } = view.header;
  const started = `${formatDuration(nowMs - startedAtMs)} ago by ${withReason(startedBy, startReason)}`;
  return blocks(
    stillBoardLines(view, width, nowMs),
    [
      ...referenceLines(view, width),
      ...labelled('started', [started], width),
      ...labelled('fleet', fleetId === undefined ? [] : [fleetId], width),
      ...(view.open ? [...untestedLines(view, width), ...snapshotLines(view, width)] : []),
    ],
    conclusionLines(view, width, nowMs),
  );
}

export function stillBoardLines(view: UpgradeView, width: number, nowMs: number): Line[] {
  return boardLines(view, { width, height: TALLEST_BOARD }, { nowMs });
}

/** The upgrade's id and Web UI link. */
export function referenceLines({ id, uiUrl }: Pick<UpgradeView, 'id' | 'uiUrl'>, width: number): Line[] {
  return [...labelled('id', [bold(id)], width), ...labelled('Web UI', uiUrl ? [uiUrl] : [], width)];
}

/** What the operator needs to know or do in the upgrade's current state. */
export function conclusionLines(view: UpgradeView, width: number, nowMs: number): Line[] {
  return blocks(
    webhookLines(view, width),
    failureLines(view, width),
    view.open
      ? [
          ...hopLines(view, width),
          ...lossLines(view, width),
          ...soakLines(view, width, nowMs),
          ...changeLines(view, width),
        ]
      : inventoryBlock(view.status.inventoryLines, width),
    view.open ? approvalLines(view, width) : [],
    view.open ? silenceLines(view, width, nowMs) : endingLines(view, width),
  );
}

function untestedLines({ status }: UpgradeView, width: number): Line[] {
  return (status.untested ?? []).flatMap((what) =>
    paragraph([toned('warn', '! ')], `Not tested: ${what}.`, width),
  );
}

function lossLines(view: UpgradeView, width: number): Line[] {
  const { header, status, rollout } = view;
  if (status.state !== 'paused' || !rollout.awaitsReview) return [];
  const advice = `The control plane is ${OPERATIONS[header.purpose].done}. Repair these, or go on without them.`;
  return [
    ...paragraph([toned('warn', '! ')], `The ${header.purpose} is ${status.reason}.`, width),
    ...labelled('seen', status.comparison ?? [], width),
    ...labelled('next', [advice, bold(advised('belay resume --watch', view))], width),
  ];
}

/** For an addon, or for a hook or a gate of the whole cluster. */
export function changeLines(view: UpgradeView, width: number): Line[] {
  const { failure, awaits, asks } = view.rollout.changes ?? {};
  if (awaits !== undefined)
    return paragraph(
      [toned('warn', '! ')],
      `The ${view.header.purpose} waits for ${awaits}. It then goes on by itself.`,
      width,
    );
  if (!failure && asks && view.status.state === 'paused')
    return [
      ...paragraph([toned('warn', '! ')], `The ${view.header.purpose} waits, as ${asks.message}.`, width),
      ...labelled('seen', asks.seen ?? [], width),
      ...labelled(
        'next',
        [asks.remedy ?? '', 'To go on: belay resume --watch'].map((each) => advised(each, view)),
        width,
      ),
    ];
  if (!failure) return [];
  const next = [
    failure.remedy,
    'To try it again: belay resume --watch',
    `To end the ${view.header.purpose}: belay abort`,
  ];
  return [
    ...paragraph([toned('bad', '✗ ')], failure.message, width),
    ...labelled('seen', failure.seen ?? [], width),
    ...labelled('done', failure.done ? [failure.done] : [], width),
    ...labelled(
      'next',
      next.flatMap((each) => (each ? advised(each, view) : [])),
      width,
    ),
  ];
}

function soakLines(view: UpgradeView, width: number, nowMs: number): Line[] {
  const { soakUntilMs, state } = view.status;
  const { failure } = view.rollout.soak ?? {};
  if (failure) {
    return [
      ...paragraph([toned('bad', '✗ ')], `The soak has failed: ${failure.message}`, width),
      ...labelled('seen', failure.seen ?? [], width),
    ];
  }
  if (soakUntilMs === undefined) return [];
  const when = soakUntilMs > nowMs ? `in ${formatDuration(soakUntilMs - nowMs)}` : 'after one more good look';
  const end = state === 'paused' ? 'until belay resume' : `until belay commits it, ${when}`;
  const choices = ['belay commit', 'belay rollback --control-plane'].map((each) => bold(advised(each, view)));
  return [
    ...paragraph([toned('warn', '! ')], `The control plane can be rolled back ${end}.`, width),
    ...labelled('next', choices, width),
  ];
}

function hopLines(view: UpgradeView, width: number): Line[] {
  const { status, rollout } = view;
  if (status.state !== 'paused' || !rollout.betweenHops) return [];
  const advice =
    'This is the time to upgrade the CNI, storage drivers and whatever else the next minor needs.';
  return [
    ...paragraph([toned('warn', '! ')], `A hop is done, and the upgrade is ${status.reason}.`, width),
    ...labelled('next', [advice, bold(advised('belay resume --watch', view))], width),
  ];
}

function approvalLines(view: UpgradeView, width: number): Line[] {
  const waiting = view.status.nodes
    .filter(({ awaitsApproval }) => awaitsApproval)
    .slice(0, MAX_APPROVALS_SHOWN);
  return waiting.flatMap(({ name, awaitsApproval }) => {
    const isProved = awaitsApproval === 'uncordon';
    const message = isProved
      ? `${name} is ${OPERATIONS[view.header.purpose].done} and proved, and stays cordoned until it is approved.`
      : `${name} is next, once it is approved.`;
    const choices = [`belay approve ${name} --watch`, ...(isProved ? [`belay rollback ${name}`] : [])]
      .map((choice) => advised(choice, view))
      .filter((choice) => choice !== '');
    return [
      ...paragraph([toned('warn', '! ')], message, width),
      ...labelled(
        'next',
        choices.map((choice, place) => (place === 0 ? bold(choice) : choice)),
        width,
      ),
    ];
  });
}

export function detachedLines({ id, header }: UpgradeView, width: number): Line[] {
  return [
    [],
    ...paragraph([], `Detached. That does not stop the ${header.purpose}.`, width),
    ...labelled('follow', [bold(`belay watch ${id}`)], width),
    ...labelled('stop', [`belay pause ${id}`, `belay abort ${id}`], width),
  ];
}

export function silenceLines(view: UpgradeView, width: number, nowMs: number): Line[] {
  const silence = describeSilence(view, nowMs);
  return silence ? paragraph([toned('warn', '! ')], silence, width) : [];
}

/** Says why the upgrade is not progressing, how old the shown state is, and how to continue. */
export function describeSilence(view: UpgradeView, nowMs: number): string | undefined {
  if (view.contact === 'live') return undefined;
  const what = view.contact === 'no-temporal' ? 'Temporal does not answer' : 'No worker is alive';
  return `${what}, so this is how things stood ${formatDuration(nowMs - view.asOfMs)} ago. ${wayOn(view)}`;
}

export function wayOn(view: UpgradeView): string {
  const { id, header, embedded, contact } = view;
  if (!header.access) return `Its simulated cluster ended with its demo; belay abort ${id} removes it.`;
  if (embedded) return advised('To go on: belay resume', view);
  return contact === 'no-temporal' ? 'It goes on once Temporal is back.' : 'To go on: belay worker';
}

function endingLines(view: UpgradeView, width: number): Line[] {
  const { status, header } = view;
  const took = formatDuration(view.asOfMs - header.startedAtMs);
  const progress = status.total > 0 ? ` with ${status.done} of ${count(status.total, 'node')} done` : '';
  const headline =
    status.state === 'done'
      ? paragraph(
          [toned('good', '✓ ')],
          `${header.cluster.name}${['upgrade', 'restore'].includes(header.purpose) ? ` runs ${describeTarget(header)}` : ''}: ${status.reason} in ${took}.`,
          width,
        )
      : paragraph(
          [toned('bad', '✗ ')],
          `The ${header.purpose} ${ENDINGS[status.state] ?? 'failed'}${progress}: ${status.reason}`,
          width,
        );
  return [
    ...headline,
    ...labelled('ignored', header.ignored ? [header.ignored.join(', ')] : [], width),
    ...labelled('remains', status.remains, width),
    ...labelled('addons', status.addons ?? [], width),
    ...labelled('cluster', status.comparison ?? [], width),
    ...untestedLines(view, width),
    ...snapshotLines(view, width),
    ...labelled('next', afterEnd(view), width),
  ];
}

const ENDINGS: Partial<Record<UpgradeView['status']['state'], string>> = {
  aborted: 'was aborted',
  incomplete: 'ended',
};
