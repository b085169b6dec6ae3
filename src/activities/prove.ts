import type { Cluster, Pod } from '../domain/cluster.ts';
import type { Objection } from '../domain/evidence.ts';
import type { Baseline, Component, FileSet, Host, KubeletProcess } from '../domain/host.ts';
import {
  componentsObjection,
  kubeletObjection,
  reportObjection,
  residentObjection,
  runtimeObjection,
  syncObjection,
} from '../domain/proof.ts';
import type { Assignment } from '../domain/visit.ts';
import { formatDuration } from '../domain/words.ts';
import type { Attempt } from './attempt.ts';
import { storedBaseline } from './baseline.ts';
import { CanaryRun } from './canary-run.ts';
import { withLog } from './jobs.ts';

/** Proves that the node works on these files, and returns the version of its kubelet. */
export async function prove(attempt: Attempt, assignment: Assignment, files: FileSet): Promise<string> {
  const { cluster } = attempt.world;
  const host = attempt.world.host(assignment.node);
  const proof = new Proof(cluster, host, assignment, files, await storedBaseline(host, assignment.upgradeId));
  try {
    await withLog(
      () => host.kubelet.recentLog(),
      () => attempt.until('node-failed', () => proof.look()),
    );
  } catch (error) {
    // The next proof, or the clean-up, discards any that this misses.
    await cluster.canaries.discard(assignment.node.name).catch(() => undefined);
    throw error;
  }
  return proof.kubeletVersion;
}

/** Every look checks everything again, most basic first, so the proof holds as a whole at one moment. */
class Proof {
  readonly kubeletVersion: string;
  private canaries?: { kubeletInstance: string; run: CanaryRun };
  private steady?: { containers: string; since: number };

  constructor(
    private readonly cluster: Cluster,
    private readonly host: Host,
    private readonly assignment: Assignment,
    private readonly files: FileSet,
    private readonly baseline: Baseline,
  ) {
    this.kubeletVersion = files === 'target' ? assignment.spec.to : baseline.kubeletVersion;
  }

  async look(): Promise<Objection | undefined> {
    const { host, files } = this;
    const [kubelet, runtime, components] = await Promise.all([
      host.kubelet.inspect(),
      host.runtime.inspect(),
      this.assignment.profile.role === 'control-plane' ? host.controlPlane.components() : [],
    ]);
    // The node is asked before the API: an API server that this node has broken is a verdict, not an outage.
    const objection =
      runtimeObjection(runtime, files === 'snapshot') ??
      kubeletObjection(kubelet, this.kubeletVersion) ??
      componentsObjection(components, files === 'target' ? this.kubeletVersion : undefined) ??
      (kubelet && (await this.clusterObjection(kubelet, components)));
    if (objection) this.steady = undefined;
    return objection ?? this.settleObjection(components);
  }

  private async clusterObjection(
    kubelet: KubeletProcess,
    components: Component[],
  ): Promise<Objection | undefined> {
    const { nodes } = this.cluster;
    const { name } = this.assignment.node;
    const [node, leaseRenewedAtMs, pods] = await Promise.all([
      nodes.get(name),
      nodes.leaseRenewedAtMs(name),
      this.cluster.pods.onNode(name),
    ]);
    return (
      reportObjection(node, leaseRenewedAtMs, kubelet) ??
      (await this.canariesOf(kubelet).advance(pods)) ??
      (await this.residentsObjection(pods)) ??
      syncObjection(components, pods)
    );
  }

  /** Canaries vouch only for the kubelet process that ran them. */
  private canariesOf({ instance }: KubeletProcess): CanaryRun {
    if (this.canaries?.kubeletInstance !== instance) {
      const run = new CanaryRun(this.cluster, this.assignment.node.name, this.baseline.sandboxImage);
      this.canaries = { kubeletInstance: instance, run };
    }
    return this.canaries.run;
  }

  private async residentsObjection(pods: Pod[]): Promise<Objection | undefined> {
    for (const resident of this.baseline.residents) {
      const objection = residentObjection(resident, pods);
      if (!objection) continue;
      const { kind, namespace, name } = resident;
      if (kind === 'static pod' || (await this.cluster.pods.daemonSetExists(namespace, name)))
        return objection;
    }
    return undefined;
  }

  /** A new kubelet may restart the control plane a moment after it reports Ready. */
  private settleObjection(components: Component[]): Objection | undefined {
    if (components.length === 0) return undefined;
    const { settleMs } = this.assignment.spec;
    const containers = components.map(({ containerId }) => containerId).join();
    if (this.steady?.containers !== containers) this.steady = { containers, since: performance.now() };
    if (performance.now() - this.steady.since >= settleMs) return undefined;
    return { message: `the control plane has not yet stayed well for ${formatDuration(settleMs)}` };
  }
}
