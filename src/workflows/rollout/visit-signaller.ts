import {
  CancellationScope,
  condition,
  getExternalWorkflowHandle,
  type SignalDefinition,
} from '@temporalio/workflow';
import {
  isEnding,
  isHolding,
  visitsInFlight,
  type InFlight,
  type Rollout,
} from '../../domain/rollout/rollout.ts';
import { ignoreFailure } from '../activities.ts';
import { stopSignal, visitMessageSignal } from '../messages.ts';

/** Signals changes in the rollout to the running visits, and sends each message once. */
export class VisitSignaller {
  /** The workflow id of a visit that is still starting, and so cannot be signalled yet. */
  starting?: string;

  /** The last message sent, keyed by round and topic. */
  private readonly sent = new Map<string, string>();
  private sending = 0;

  /** `lingers`: whether a visit may keep waiting after its uncordon, for a soak or for evicted workloads. */
  constructor(
    private readonly rollout: Rollout,
    private readonly lingers: boolean,
  ) {}

  sendUpdates(nowMs: number): void {
    const { rollout } = this;
    const { window, maxUnavailable, rollbacks } = rollout;
    const isShut = typeof window === 'object' && (nowMs < window.opensAtMs || nowMs > window.closesAtMs);
    for (const visit of visitsInFlight(rollout).filter(({ workflowId }) => workflowId !== this.starting)) {
      if (isHolding(rollout) || isShut)
        this.send(visit, 'stop', stopSignal, isEnding(rollout) ? 'abort' : 'hold');
      if (maxUnavailable !== undefined)
        this.send(visit, 'max-unavailable', visitMessageSignal, { maxUnavailable });
      if (visit.approval === 'given') this.send(visit, 'approval', visitMessageSignal, { approved: true });
      const mayBeIdle = visit.approval !== undefined || this.lingers;
      if (mayBeIdle && rollbacks.includes(visit.index))
        this.send(visit, 'recall', visitMessageSignal, { approved: false });
    }
  }

  /** A new visit has the current maxUnavailable in its assignment, so it needs no signal for that value. */
  noteStart({ round }: InFlight): void {
    const { maxUnavailable } = this.rollout;
    this.sent.set(`${round} max-unavailable`, JSON.stringify({ maxUnavailable }));
  }

  async finish(): Promise<void> {
    await condition(() => this.sending === 0);
  }

  private send<Message>(
    { workflowId, round }: InFlight,
    topic: string,
    signal: SignalDefinition<[Message]>,
    message: Message,
  ): void {
    const [key, words] = [`${round} ${topic}`, JSON.stringify(message)];
    if (this.sent.get(key) === words) return;
    this.sent.set(key, words);
    this.sending += 1;
    void CancellationScope.nonCancellable(() => getExternalWorkflowHandle(workflowId).signal(signal, message))
      .catch(ignoreFailure)
      .finally(() => (this.sending -= 1));
  }
}
