import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage } from '../../domain/errors.ts';
import { hasPausedItself } from '../../domain/rollout/rollout.ts';
import { EXIT } from '../exit.ts';
import { catchInterruption, interruptedStatus, isPipeClosed } from '../interruption.ts';
import { upgradeDocument } from '../render/documents.ts';
import { journalDisplay } from '../render/journal.ts';
import { liveDisplay } from '../render/live.ts';
import type { Output, Screen } from '../render/screen.ts';
import { conclusionLines, detachedLines, stillBoardLines } from '../render/status.ts';
import { blocks } from '../render/text.ts';
import { inFull } from './full-view.ts';
import type { UpgradeReader } from './reader.ts';
import type { UpgradeView } from './view.ts';
import { WebhookReader } from './webhooks.ts';

const LOOK_INTERVAL_MS = 400;
/** Each read costs one call for each visit, so space the reads out to keep watchers from slowing Temporal down. */
const LEAST_MS_A_CALL = 40;
/** How long to keep following while no Temporal worker is alive or Temporal does not answer. */
export const OUTAGE_TIMEOUT_MS = 60_000;
const WEBHOOKS_INTERVAL_MS = 5000;
const MAX_VISITS_SHOWN = 50;

/** Follows an upgrade until it ends or needs a person, prints its state, and returns the exit status. */
export async function followAndReport(
  reader: UpgradeReader,
  output: Output,
  options: { interruption?: AbortSignal; fields?: object } = {},
): Promise<number> {
  const { interruption = catchInterruption(), fields } = options;
  const { screen } = output;
  const last = await follow(reader, screen, interruption);
  const full = interruption.aborted ? undefined : inFull(reader.temporal, last, true).catch(unlessOutage);
  const view = (full && (await unlessInterrupted(full, interruption))) ?? last;
  const detached = interruption.aborted && !hasStopped(view);
  printConclusion(view, screen);
  if (detached && !isPipeClosed(interruption))
    output.progress.print(detachedLines(view, output.progress.width));
  output.result({ ...upgradeDocument(view), ...fields });
  return detached ? interruptedStatus(interruption) : exitStatusOf(view);
}

/** Shows an upgrade until it ends, halts or waits for a person, an outage outlasts `timeoutMs`, or Ctrl-C. */
export async function follow(
  reader: UpgradeReader,
  screen: Screen,
  interruption: AbortSignal,
  timeoutMs = OUTAGE_TIMEOUT_MS,
): Promise<UpgradeView> {
  let view = await reader.read(MAX_VISITS_SHOWN);
  let inTouchAtMs = performance.now();
  const webhooks = new WebhookReader(reader.temporal);
  let webhooksReadAtMs = -Infinity;
  const display = screen.live ? liveDisplay(screen) : journalDisplay(screen);
  try {
    display.show(view);
    while (!hasStopped(view) && !interruption.aborted && performance.now() - inTouchAtMs < timeoutMs) {
      const readsWebhooks = performance.now() - webhooksReadAtMs >= WEBHOOKS_INTERVAL_MS;
      if (readsWebhooks) webhooksReadAtMs = performance.now();
      const look = lookAgain(reader, view, readsWebhooks ? webhooks : undefined);
      view = (await unlessInterrupted(look, interruption)) ?? view;
      if (view.contact === 'live') inTouchAtMs = performance.now();
      display.show(view);
    }
    return view;
  } finally {
    display.close();
  }
}

export function printConclusion(view: UpgradeView, screen: Screen): void {
  const nowMs = Date.now();
  const conclusion = conclusionLines(view, screen.width, nowMs);
  // In a pipe, skip the board: the journal has already printed each change.
  if (screen.live) screen.print(blocks(stillBoardLines(view, screen.width, nowMs), conclusion));
  else if (conclusion.length > 0) screen.print([[], ...conclusion]);
}

/** Following stops on an open upgrade only if it needs a person: for a decision, or to restart the Temporal worker. */
export function exitStatusOf(view: UpgradeView): number {
  if (view.open) return EXIT.halted;
  if (wasRefused(view)) return EXIT.blocked;
  return view.status.state === 'done' ? EXIT.done : EXIT.failed;
}

/** Whether the upgrade never got the cluster's Lease, and so changed no node. */
function wasRefused({ rollout, cutShort }: UpgradeView): boolean {
  return !cutShort && rollout.lost !== undefined && rollout.states.every((state) => state === 'unstaged');
}

function hasStopped({ open, status, rollout }: UpgradeView): boolean {
  if (status.state === 'paused') return !open || hasPausedItself(rollout);
  return !open || status.state === 'halted' || status.state === 'awaiting-approval';
}

async function lookAgain(
  reader: UpgradeReader,
  last: UpgradeView,
  webhooks?: WebhookReader,
): Promise<UpgradeView> {
  await sleep(Math.max(LOOK_INTERVAL_MS, last.visits.size * LEAST_MS_A_CALL));
  // A failed reconnect is ignored: the read below then fails too, and reports the outage.
  if (last.contact === 'no-temporal') await reader.temporal.reconnect().catch(() => undefined);
  try {
    const view = await reader.read(MAX_VISITS_SHOWN);
    const webhookFailures = await webhooks?.failuresOf(view).catch(unlessOutage);
    return { ...view, webhookFailures: webhookFailures ?? last.webhookFailures };
  } catch (error) {
    if (isOutage(error)) return { ...last, contact: 'no-temporal' };
    throw error;
  }
}

/** Ignores an outage while reading extras, so the state that was already read can still be shown. */
function unlessOutage(error: unknown): undefined {
  if (!isOutage(error)) throw error;
  return undefined;
}

export function unlessInterrupted<T>(work: Promise<T>, interruption: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => {
      resolve(undefined);
    };
    interruption.addEventListener('abort', giveUp);
    void work.then(resolve, reject).finally(() => {
      interruption.removeEventListener('abort', giveUp);
    });
  });
}
