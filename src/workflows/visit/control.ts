import { CancellationScope, CancelledFailure, condition, setHandler } from '@temporalio/workflow';
import type { StopRequest } from '../../domain/visit/visit.ts';
import { stopSignal, visitMessageSignal } from '../messages.ts';

/** Receives the requests to stop a visit, and stops the visit at a safe point. */
export class VisitControl {
  /** True if the stop came from a Temporal cancel, not from the upgrade workflow. */
  cancelled = false;

  private stopRequest?: StopRequest;
  private approved?: boolean;
  private isInService = false;
  private rollbackSlotWait?: CancellationScope;
  private waiting?: { scope: CancellationScope; endsOn: StopRequest[] };

  /** Pause and abort do not interrupt a rollback. */
  constructor(public goingBack: boolean) {}

  listen(onMaxUnavailable: (maxUnavailable: number) => boolean): void {
    setHandler(visitMessageSignal, (message) => {
      if ('approved' in message) this.takeAnswer(message.approved);
      else if (onMaxUnavailable(message.maxUnavailable)) this.applyNewMaxUnavailable();
    });
    setHandler(stopSignal, (request) => this.requestStop(request));
    CancellationScope.current().cancelRequested.catch(() => {
      this.cancelled = true;
      this.requestStop('abort');
    });
  }

  /** False if the operator asks for a rollback or cancels this visit. True if the upgrade is aborted instead. */
  async awaitApproval(): Promise<boolean> {
    await condition(() => this.approved !== undefined || this.stopRequest === 'abort');
    return this.approved ?? !this.cancelled;
  }

  /** Runs a wait while the node is in service. An abort or a rollback request ends the wait. */
  async unlessRecalled(wait: () => Promise<void>): Promise<void> {
    this.isInService = true;
    if (this.approved !== false) await this.unless(['abort'], wait);
  }

  /** Lets an abort end a rollback's wait, which is safe while the node is still untouched. */
  async unlessAborted(wait: () => Promise<void>): Promise<void> {
    this.goingBack = false;
    await this.unless(['abort'], wait).finally(() => (this.goingBack = true));
  }

  /** A rollback cannot be stopped and restarted, so it restarts only this wait when maxUnavailable changes. */
  async waitForSlot(wait: () => Promise<void>): Promise<void> {
    if (!this.goingBack) return wait();
    const scope = (this.rollbackSlotWait = new CancellationScope());
    await scope.run(wait).catch((error: unknown) => {
      if (!scope.consideredCancelled) throw error;
      return this.waitForSlot(wait);
    });
  }

  stopIfRequested(requests: StopRequest[]): void {
    if (!this.goingBack && this.stopRequest && requests.includes(this.stopRequest))
      throw new CancelledFailure('stopped on request');
  }

  /** Runs steps that are safe to interrupt. A stop request in `endsOn`, before or during them, cancels them. */
  async unless<Result>(endsOn: StopRequest[], steps: () => Promise<Result>): Promise<Result> {
    this.stopIfRequested(endsOn);
    const scope = new CancellationScope();
    this.waiting = { scope, endsOn };
    try {
      return await scope.run(steps);
    } catch (error) {
      throw scope.consideredCancelled ? new CancelledFailure('stopped on request') : error;
    } finally {
      this.waiting = undefined;
    }
  }

  /** An upgrade visit that waits for a slot stops, and the rollout starts it again with the new maxUnavailable. */
  private applyNewMaxUnavailable(): void {
    if (this.goingBack) this.rollbackSlotWait?.cancel();
    else if (this.waiting?.endsOn.includes('hold')) this.waiting.scope.cancel();
  }

  private takeAnswer(approved: boolean): void {
    if (this.approved !== false) this.approved = approved;
    if (!approved && this.isInService) this.waiting?.scope.cancel();
  }

  private requestStop(request: StopRequest): void {
    if (this.stopRequest !== 'abort') this.stopRequest = request;
    if (!this.goingBack && this.waiting?.endsOn.includes(request)) this.waiting.scope.cancel();
  }
}
