import {
  CancellationScope,
  condition,
  getExternalWorkflowHandle,
  type SignalDefinition,
} from '@temporalio/workflow';
import { isEnding, isHolding, visitsInFlight, type InFlight, type Rollout } from '../domain/rollout.ts';
import { ignoreFailure } from './activities.ts';
import { standDownSignal, wordSignal } from './messages.ts';

/** Tells the visits in flight what they need to know of the rollout, each thing once. */
export class Herald {
  /** A visit whose workflow cannot be signalled yet. */
  starting?: string;

  /** By round and topic. */
  private readonly told = new Map<string, string>();
  private tellings = 0;

  /** `lingers` is whether a visit may wait on once its node is in service. */
  constructor(
    private readonly rollout: Rollout,
    private readonly lingers: boolean,
  ) {}

  tellAll(nowMs: number): void {
    const { rollout } = this;
    const { window, maxUnavailable, rollbacks } = rollout;
    const isShut = typeof window === 'object' && (nowMs < window.opensAtMs || nowMs > window.closesAtMs);
    for (const visit of visitsInFlight(rollout).filter(({ workflowId }) => workflowId !== this.starting)) {
      if (isHolding(rollout) || isShut)
        this.tell(visit, 'order', standDownSignal, isEnding(rollout) ? 'abort' : 'hold');
      if (maxUnavailable !== undefined) this.tell(visit, 'allowance', wordSignal, { maxUnavailable });
      if (visit.approval === 'given') this.tell(visit, 'approval', wordSignal, { approved: true });
      const mayBeIdle = visit.approval !== undefined || this.lingers;
      if (mayBeIdle && rollbacks.includes(visit.index))
        this.tell(visit, 'recall', wordSignal, { approved: false });
    }
  }

  /** A visit that starts now has this allowance in its assignment. */
  noteStart({ round }: InFlight): void {
    const { maxUnavailable } = this.rollout;
    this.told.set(`${round} allowance`, JSON.stringify({ maxUnavailable }));
  }

  async finish(): Promise<void> {
    await condition(() => this.tellings === 0);
  }

  private tell<Message>(
    { workflowId, round }: InFlight,
    topic: string,
    signal: SignalDefinition<[Message]>,
    message: Message,
  ): void {
    const [key, words] = [`${round} ${topic}`, JSON.stringify(message)];
    if (this.told.get(key) === words) return;
    this.told.set(key, words);
    this.tellings += 1;
    void CancellationScope.nonCancellable(() => getExternalWorkflowHandle(workflowId).signal(signal, message))
      .catch(ignoreFailure)
      .finally(() => (this.tellings -= 1));
  }
}
