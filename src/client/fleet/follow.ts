import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage } from '../../domain/errors.ts';
import { EXIT } from '../exit.ts';
import { catchInterruption, interruptedStatus, isPipeClosed } from '../interruption.ts';
import { stamped } from '../render/journal.ts';
import type { Output, Screen } from '../render/screen.ts';
import { blocks, dim } from '../render/text.ts';
import { OUTAGE_TIMEOUT_MS, unlessInterrupted } from '../upgrades/follow.ts';
import type { FleetReader, FleetView } from './reader.ts';
import { fleetDocument } from './render/documents.ts';
import { fleetBoardLines, fleetConclusionLines, logEntriesOf } from './render/status.ts';
import { memberStateOf } from '../../domain/fleet/progress.ts';

const LOOK_INTERVAL_MS = 1000;
/** Each read costs calls for each open upgrade, so space the reads out to keep watchers from slowing Temporal down. */
const LEAST_MS_AN_UPGRADE = 200;

/** Follows a fleet rollout until it ends or needs a person, prints its state, and returns the exit status. */
export async function followFleetAndReport(
  reader: FleetReader,
  output: Output,
  interruption = catchInterruption(),
): Promise<number> {
  const view = await new FleetFollower(reader, output.screen).follow(interruption);
  const detached = interruption.aborted && !hasStopped(view);
  printFleetConclusion(view, output.screen);
  if (detached && !isPipeClosed(interruption))
    output.progress.say(`Detached. The rollout goes on. To follow it: belay fleet watch --id ${view.id}`);
  output.result(fleetDocument(view));
  return detached ? interruptedStatus(interruption) : exitStatusOfFleet(view);
}

export function printFleetConclusion(view: FleetView, screen: Screen): void {
  const board = screen.live ? fleetBoardLines(view, { width: screen.width, height: Infinity }) : [];
  screen.print([...(screen.live ? [] : [[]]), ...blocks(board, fleetConclusionLines(view, screen.width))]);
}

export function exitStatusOfFleet({ open, status }: FleetView): number {
  if (open) return EXIT.halted;
  return status.state === 'done' ? EXIT.done : EXIT.failed;
}

export class FleetFollower {
  private logged = new Map<string, string>();

  constructor(
    private readonly reader: FleetReader,
    private readonly screen: Screen,
  ) {}

  /** Returns when the rollout ends or waits for a person, after a long outage, or on Ctrl-C. */
  async follow(interruption: AbortSignal, onView?: (view: FleetView) => Promise<void>): Promise<FleetView> {
    let view = await this.reader.read();
    let inTouchAtMs = performance.now();
    try {
      for (;;) {
        this.show(view);
        await onView?.(view);
        if (view.contact === 'live') inTouchAtMs = performance.now();
        const isOutOfTouch = performance.now() - inTouchAtMs >= OUTAGE_TIMEOUT_MS;
        if (hasStopped(view) || interruption.aborted || isOutOfTouch) return view;
        view = (await unlessInterrupted(this.lookAgain(view), interruption)) ?? view;
      }
    } finally {
      this.screen.erase();
    }
  }

  private show(view: FleetView): void {
    const { screen } = this;
    if (screen.live) {
      const hint = view.header.digest
        ? 'Ctrl-C detaches; the rollout goes on.'
        : 'No real machine is touched.';
      screen.draw(
        blocks(fleetBoardLines(view, { width: screen.width, height: screen.height - 3 }), [[dim(hint)]]),
      );
      return;
    }
    const entries = logEntriesOf(view);
    const news = [...entries].filter(([key, entry]) => this.logged.get(key) !== entry);
    screen.print(news.map(([, entry]) => stamped(entry, new Date())));
    this.logged = entries;
  }

  private async lookAgain(last: FleetView): Promise<FleetView> {
    await sleep(Math.max(LOOK_INTERVAL_MS, last.upgrades.size * LEAST_MS_AN_UPGRADE));
    // A failed reconnect is ignored: the read below then fails too, and reports the outage.
    if (last.contact === 'no-temporal') await this.reader.temporal.reconnect().catch(() => undefined);
    return this.reader.read().catch((error: unknown) => {
      if (isOutage(error)) return { ...last, contact: 'no-temporal' };
      throw error;
    });
  }
}

/** The fleet learns of a person's answer to an upgrade a moment later, so the upgrades must agree that they wait. */
function hasStopped({ open, status, upgrades, progress }: FleetView): boolean {
  const isBehind = [...upgrades].some(
    ([index, { rollout, open: isOpen }]) => memberStateOf(rollout, isOpen) !== progress.states[index],
  );
  return !open || ((status.state === 'halted' || status.state === 'awaiting-approval') && !isBehind);
}
