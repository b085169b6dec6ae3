import { CancellationScope, CancelledFailure, condition, setHandler } from '@temporalio/workflow';
import type { StandDown } from '../domain/visit.ts';
import { standDownSignal, wordSignal } from './messages.ts';

/** Hears that a visit should stand down, and ends it where that is safe. */
export class VisitControl {
  /** By Temporal's cancel, rather than by the cluster's workflow. */
  cancelled = false;

  private toldTo?: StandDown;
  private approved?: boolean;
  private isInService = false;
  private rollbackAtGate?: CancellationScope;
  private waiting?: { scope: CancellationScope; endsOn: StandDown[] };

  /** Going back is what standing down comes to, so nothing interrupts that. */
  constructor(public goingBack: boolean) {}

  listen(onAllowance: (maxUnavailable: number) => boolean): void {
    setHandler(wordSignal, (word) => {
      if ('approved' in word) this.takeAnswer(word.approved);
      else if (onAllowance(word.maxUnavailable)) this.leaveOldAllowance();
    });
    setHandler(standDownSignal, (order) => this.standDown(order));
    CancellationScope.current().cancelRequested.catch(() => {
      this.cancelled = true;
      this.standDown('abort');
    });
  }

  /** False where a person wants the node put back, or cancels this visit. The upgrade's abort lets a proved node return to service. */
  async awaitApproval(): Promise<boolean> {
    await condition(() => this.approved !== undefined || this.toldTo === 'abort');
    return this.approved ?? !this.cancelled;
  }

  /** For a wait with the node in service, which a rollback ends too. */
  async unlessRecalled(wait: () => Promise<void>): Promise<void> {
    this.isInService = true;
    if (this.approved !== false) await this.unless(['abort'], wait);
  }

  /** For a rollback's wait while the node is still untouched. */
  async unlessAborted(wait: () => Promise<void>): Promise<void> {
    this.goingBack = false;
    await this.unless(['abort'], wait).finally(() => (this.goingBack = true));
  }

  /** A rollback cannot stand down, so its wait begins again whenever the allowance changes. */
  async atGate(wait: () => Promise<void>): Promise<void> {
    if (!this.goingBack) return wait();
    const scope = (this.rollbackAtGate = new CancellationScope());
    await scope.run(wait).catch((error: unknown) => {
      if (!scope.consideredCancelled) throw error;
      return this.atGate(wait);
    });
  }

  stopIfTold(orders: StandDown[]): void {
    if (!this.goingBack && this.toldTo && orders.includes(this.toldTo))
      throw new CancelledFailure('stood down');
  }

  /** Runs steps that are safe to cut short, unless the visit is told to stand down before or meanwhile. */
  async unless<Result>(endsOn: StandDown[], steps: () => Promise<Result>): Promise<Result> {
    this.stopIfTold(endsOn);
    const scope = new CancellationScope();
    this.waiting = { scope, endsOn };
    try {
      return await scope.run(steps);
    } catch (error) {
      throw scope.consideredCancelled ? new CancelledFailure('stood down') : error;
    } finally {
      this.waiting = undefined;
    }
  }

  /** An upgrade that waits at the gate stands down, and is started again under the new one. */
  private leaveOldAllowance(): void {
    if (this.goingBack) this.rollbackAtGate?.cancel();
    else if (this.waiting?.endsOn.includes('hold')) this.waiting.scope.cancel();
  }

  private takeAnswer(approved: boolean): void {
    if (this.approved !== false) this.approved = approved;
    if (!approved && this.isInService) this.waiting?.scope.cancel();
  }

  private standDown(order: StandDown): void {
    if (this.toldTo !== 'abort') this.toldTo = order;
    if (!this.goingBack && this.waiting?.endsOn.includes(order)) this.waiting.scope.cancel();
  }
}
