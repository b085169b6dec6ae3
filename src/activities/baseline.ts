import { bearsOurCordon } from '../domain/allowance.ts';
import { BelayError } from '../domain/errors.ts';
import type { Baseline, Host } from '../domain/host.ts';
import { residentOf, runtimeObjection } from '../domain/proof.ts';
import type { Assignment } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import { finish, jobFor } from './jobs.ts';

export interface StartingPoint {
  runtimeStale: boolean;
  /** An earlier visit changed the node, so what runs now is not what a rollback aims at. */
  halfDone: boolean;
}

/** Notes what works, and keeps the files that make it work. A half-done node keeps its earlier snapshot. */
export async function takeBaseline(attempt: Attempt, assignment: Assignment): Promise<StartingPoint> {
  const { upgradeId } = assignment;
  const host = attempt.world.host(assignment.node);
  const node = await attempt.world.cluster.nodes.get(assignment.node.name);
  const job = jobFor(assignment, 'snapshot', 'baseline');

  const owner = node.markedBy ?? upgradeId;
  const [earlier, kubelet] = await Promise.all([host.snapshot.baseline(owner), host.kubelet.inspect()]);
  if (
    earlier &&
    (assignment.unproved || bearsOurCordon(node) || kubelet?.version !== earlier.kubeletVersion)
  ) {
    if (owner !== upgradeId) {
      await finish(attempt, `adopting the snapshot of ${owner}`, job, () => host.snapshot.adopt(job, owner));
    }
    return { runtimeStale: (await host.runtime.inspect()).stale, halfDone: true };
  }

  const baseline = await observe(attempt, host, assignment);
  await finish(attempt, 'keeping the running files', job, () => host.snapshot.take(job, baseline));
  return { runtimeStale: baseline.runtimeStale, halfDone: false };
}

async function observe(attempt: Attempt, host: Host, { node }: Assignment): Promise<Baseline> {
  const { cluster } = attempt.world;
  const [kubelet, runtime] = await Promise.all([host.kubelet.inspect(), host.runtime.inspect()]);
  const trouble = runtimeObjection(runtime, true)?.message;
  if (!kubelet?.version || trouble) {
    throw new BelayError(
      'blocked',
      `${trouble ?? 'the kubelet is not running'}, before belay has changed anything`,
      {
        remedy: 'mend the node first: there would be nothing to go back to',
      },
    );
  }

  const sandboxImage = await host.runtime.sandboxImage();
  // A node that cannot be proved must not be changed.
  await cluster.canaries.admit({ node: node.name, qosClass: 'BestEffort', image: sandboxImage });
  const pods = await cluster.pods.onNode(node.name);
  const residents = pods
    .filter((pod) => pod.ready && !pod.terminating)
    .flatMap((pod) => residentOf(pod) ?? []);
  return { kubeletVersion: kubelet.version, runtimeStale: runtime.stale, sandboxImage, residents };
}

export async function storedBaseline(host: Host, upgradeId: string): Promise<Baseline> {
  const baseline = await host.snapshot.baseline(upgradeId);
  if (!baseline) throw new BelayError('undecided', "the node has lost this upgrade's snapshot");
  return baseline;
}
