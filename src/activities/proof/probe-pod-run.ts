import type { Cluster } from '../../domain/drivers/cluster.ts';
import { BelayError } from '../../domain/errors.ts';
import { probePodClassesFor, type Pod } from '../../domain/facts/cluster.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import type { RuntimeName } from '../../domain/runtime/runtime.ts';
import { diagnosed } from '../execution/fail-fast.ts';

/** The problem id for a node that has no room for a probe pod. A full node does not fail its proof. */
export const NODE_FULL = 'node-full';

/** Starts one probe pod of each QoS class on a node, waits until they run, then stops them and waits for their end. */
export class ProbePodRun {
  private phase: 'new' | 'starting' | 'stopping' = 'new';
  private noRoom?: string;
  private started: { qosClass: string; pod: Pod }[] = [];
  private readonly milestones = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly node: string,
    private readonly runtime: RuntimeName,
    private readonly image: string,
    /** A check that needs a running container. The probe pods keep running until the check passes. */
    private readonly whileRunning?: (containerId: string) => Promise<Problem | undefined>,
  ) {}

  get hasRun(): boolean {
    return this.phase === 'stopping';
  }

  /** Rises when a probe pod of each class first runs, and again when it is first gone. */
  get progress(): number {
    return this.milestones.size;
  }

  /** Errors are ignored: the next run or the clean-up removes any probe pod that is left. */
  async discard(): Promise<void> {
    await this.cluster.probePods.discard(this.node).catch(() => undefined);
  }

  /** Advances the run by one step, given the pods that are on the node now. */
  async advance(pods: Pod[]): Promise<Problem | undefined> {
    const problem = await this.step(pods);
    if (this.noRoom === undefined || this.hasRun) return problem;
    return {
      id: NODE_FULL,
      message: `the node has no room for a probe pod: ${this.noRoom}`,
      remedy: 'move a pod off the node',
    };
  }

  private async step(pods: Pod[]): Promise<Problem | undefined> {
    if (this.phase === 'new') return this.start();
    const probePods = this.started.map(({ qosClass, pod }) => ({
      title: `the ${qosClass} probe pod`,
      pod,
      now: pods.find(({ uid }) => uid === pod.uid),
    }));

    for (const { title, now } of probePods) {
      if (this.hasRun ? !now : now?.ready) this.milestones.add(`${title} ${this.phase}`);
    }

    if (this.phase === 'stopping') {
      const lingering = probePods.find(({ now }) => now);
      return lingering && this.problem(`${lingering.title} has not stopped`, lingering.pod);
    }

    const late = probePods.find(({ now }) => !now?.ready);
    const rejection = probePods
      .map(({ now }) => now?.notReadyReason)
      .find((reason) => reason?.startsWith('OutOf'));
    // The kubelet has not yet admitted or rejected a Pending pod, so keep the last answer.
    if (rejection !== undefined || late?.now?.notReadyReason !== 'Pending') this.noRoom = rejection;
    if (late) {
      // A rejected or deleted pod never starts, so start over. A kubelet that has just started rejects some pods.
      if (!late.now || late.now.finished || rejection) this.phase = 'new';
      return this.problem(
        `${late.title} has not started: ${late.now?.notReadyReason ?? 'it is gone'}`,
        late.pod,
      );
    }
    const problem = await this.whileRunning?.(probePods[0]?.now?.containerIds[0] ?? '');
    if (problem) return problem;
    await Promise.all(probePods.map(({ pod }) => this.cluster.probePods.stop(pod)));
    this.phase = 'stopping';
    return { message: 'the probe pods have not stopped' };
  }

  private async start(): Promise<Problem> {
    const { cluster, node, image } = this;
    await cluster.probePods.discard(node);
    try {
      this.started = await Promise.all(
        probePodClassesFor(this.runtime).map(async (qosClass) => ({
          qosClass,
          pod: await cluster.probePods.start({ node, qosClass, image }),
        })),
      );
    } catch (error) {
      if (!(error instanceof BelayError) || error.kind !== 'blocked') throw error;
      // Admission refused the pod, perhaps because its webhook's pod is moving. That is not the node's fault.
      throw new BelayError('denied', error.message, error.details);
    }
    this.phase = 'starting';
    return { message: 'the probe pods have not started' };
  }

  private async problem(message: string, pod: Pod): Promise<Problem> {
    return diagnosed({ message }, await this.cluster.probePods.warnings(pod));
  }
}
