import type { UpgradeView } from '../upgrades/view.ts';
import { advised } from './advice.ts';
import { boardLines } from './board.ts';
import type { Screen, Size } from './screen.ts';
import { webhookLines } from './side-notes.ts';
import { silenceLines } from './status.ts';
import { blocks, clip, dim, type Line } from './text.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 125;
/** In a window this small, the board gets every line and the hint is left out. */
const SMALLEST_BOARD = 7;

/** Shows an upgrade's progress. */
export interface Display {
  show(view: UpgradeView): void;
  close(): void;
}

/** Redraws on its own timer, so the clocks keep running while a read of the upgrade is slow. */
export function liveDisplay(screen: Screen): Display {
  let latest: UpgradeView | undefined;
  const timer = setInterval(() => {
    if (latest) screen.draw(frameLines(latest, screen, Date.now()));
  }, FRAME_MS);
  return {
    show(view): void {
      latest = view;
    },
    close(): void {
      clearInterval(timer);
      screen.erase();
    },
  };
}

export function frameLines(view: UpgradeView, { width, height }: Size, nowMs: number): Line[] {
  // Leave one line for the cursor.
  const room = height - 1;
  const silence = silenceLines(view, width, nowMs);
  const hint = room >= SMALLEST_BOARD + 2 ? [[dim(hintFor(view))]] : [];
  const webhooks = room >= 2 * SMALLEST_BOARD ? webhookLines(view, width, 1) : [];
  const footer = [...webhooks, ...(silence.length > 0 ? silence : hint)];
  const boardHeight = Math.max(1, footer.length > 0 ? room - footer.length - 1 : room);
  const spinner = SPINNER[Math.floor(nowMs / FRAME_MS) % SPINNER.length];
  return blocks(boardLines(view, { width, height: boardHeight }, { nowMs, spinner }), footer)
    .slice(0, room)
    .map((line) => clip(line, width));
}

function hintFor(view: UpgradeView): string {
  const { header, status } = view;
  if (status.state === 'paused') return advised('To go on: belay resume', view);
  return header.access ? `Ctrl-C detaches; the ${header.purpose} goes on.` : 'No real machine is touched.';
}
