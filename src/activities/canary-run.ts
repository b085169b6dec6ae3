import { canaryClassesFor, type Pod } from '../domain/cluster.ts';
import { BelayError } from '../domain/errors.ts';
import type { RuntimeName } from '../domain/runtime.ts';
import { diagnosed } from './sentinel.ts';
import type { Cluster } from '../domain/drivers/cluster.ts';
import type { Objection } from '../domain/proof/problem.ts';

/** The id of the objection that the node has no room for a canary, which says nothing against it. */
export const NODE_FULL = 'node-full';

/** Starts one canary of each class on a node, sees them run, stops them, and sees them gone. */
export class CanaryRun {
  private phase: 'new' | 'starting' | 'stopping' = 'new';
  private noRoom?: string;
  private started: { qosClass: string; pod: Pod }[] = [];
  private readonly milestones = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly node: string,
    private readonly runtime: RuntimeName,
    private readonly image: string,
    /** A check that needs a running container. The canaries stay until it has no objection. */
    private readonly whileRunning?: (containerId: string) => Promise<Objection | undefined>,
  ) {}

  get hasRun(): boolean {
    return this.phase === 'stopping';
  }

  /** Grows as each class of canary first runs, and as it is first gone. */
  get progress(): number {
    return this.milestones.size;
  }

  /** The next run, or the clean-up, discards any that this misses. */
  async discard(): Promise<void> {
    await this.cluster.canaries.discard(this.node).catch(() => undefined);
  }

  /** Takes the run one step on, given the pods that are on the node now. */
  async advance(pods: Pod[]): Promise<Objection | undefined> {
    const objection = await this.step(pods);
    if (this.noRoom === undefined || this.hasRun) return objection;
    return {
      id: NODE_FULL,
      message: `the node has no room for a canary pod: ${this.noRoom}`,
      remedy: 'move a pod off it',
    };
  }

  private async step(pods: Pod[]): Promise<Objection | undefined> {
    if (this.phase === 'new') return this.start();
    const canaries = this.started.map(({ qosClass, pod }) => ({
      title: `the ${qosClass} canary pod`,
      pod,
      now: pods.find(({ uid }) => uid === pod.uid),
    }));

    for (const { title, now } of canaries) {
      if (this.hasRun ? !now : now?.ready) this.milestones.add(`${title} ${this.phase}`);
    }

    if (this.phase === 'stopping') {
      const lingering = canaries.find(({ now }) => now);
      return lingering && this.objection(`${lingering.title} has not stopped`, lingering.pod);
    }

    const late = canaries.find(({ now }) => !now?.ready);
    const rejection = canaries
      .map(({ now }) => now?.notReadyReason)
      .find((reason) => reason?.startsWith('OutOf'));
    // A pod that is still Pending has not been judged yet.
    if (rejection !== undefined || late?.now?.notReadyReason !== 'Pending') this.noRoom = rejection;
    if (late) {
      // One that was rejected or deleted will never start; a kubelet that is still warming up rejects some.
      if (!late.now || late.now.finished || rejection) this.phase = 'new';
      return this.objection(
        `${late.title} has not started: ${late.now?.notReadyReason ?? 'it is gone'}`,
        late.pod,
      );
    }
    const objection = await this.whileRunning?.(canaries[0]?.now?.containerIds[0] ?? '');
    if (objection) return objection;
    await Promise.all(canaries.map(({ pod }) => this.cluster.canaries.stop(pod)));
    this.phase = 'stopping';
    return { message: 'the canary pods have not stopped' };
  }

  private async start(): Promise<Objection> {
    const { cluster, node, image } = this;
    await cluster.canaries.discard(node);
    try {
      this.started = await Promise.all(
        canaryClassesFor(this.runtime).map(async (qosClass) => ({
          qosClass,
          pod: await cluster.canaries.start({ node, qosClass, image }),
        })),
      );
    } catch (error) {
      if (!(error instanceof BelayError) || error.kind !== 'blocked') throw error;
      // Admission has said no, perhaps as its webhook is moving. That is no verdict on the node.
      throw new BelayError('denied', error.message, error.details);
    }
    this.phase = 'starting';
    return { message: 'the canary pods have not started' };
  }

  private async objection(message: string, pod: Pod): Promise<Objection> {
    return diagnosed({ message }, await this.cluster.canaries.warnings(pod));
  }
}
