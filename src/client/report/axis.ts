import { lengthOf, type Period } from './account.ts';

/** The most width that one idle gap gets, as a share of the total working time. */
const GAP_SHARE = 0.04;

/** A time axis that shortens long waits, as for a window or an approval, so the work stays visible. */
export class Axis {
  /** The idle periods that are drawn shorter than they were. */
  readonly gaps: Period[];
  private readonly gapMs: number;
  private readonly drawnMs: number;

  constructor(
    private readonly whole: Period,
    work: Period[],
  ) {
    const gaps: Period[] = [];
    let reachedMs = whole.fromMs;
    for (const { fromMs, toMs } of [
      ...work.toSorted((a, b) => a.fromMs - b.fromMs),
      { ...whole, fromMs: whole.toMs },
    ]) {
      if (fromMs > reachedMs) gaps.push({ fromMs: reachedMs, toMs: fromMs });
      reachedMs = Math.max(reachedMs, toMs);
    }
    const workMs = lengthOf([whole]) - lengthOf(gaps);
    this.gapMs = Math.max(1000, (workMs * GAP_SHARE) / Math.max(1, Math.sqrt(gaps.length) / 3));
    this.gaps = gaps.filter((gap) => lengthOf([gap]) > 2 * this.gapMs);
    this.drawnMs = Math.max(1, this.offsetOf(whole.toMs));
  }

  /** From 0 to 100. */
  percentOf(atMs: number): number {
    return Math.min(100, Math.max(0, (100 * this.offsetOf(atMs)) / this.drawnMs));
  }

  private offsetOf(atMs: number): number {
    return this.gaps.reduce((offsetMs, gap) => {
      const passedMs = Math.max(0, Math.min(atMs, gap.toMs) - gap.fromMs);
      return offsetMs - passedMs * (1 - this.gapMs / lengthOf([gap]));
    }, atMs - this.whole.fromMs);
  }
}
