import type { Host } from '../../domain/drivers/host.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Baseline } from '../../domain/facts/host.ts';
import { stepOf } from '../../domain/plan/node-plan.ts';
import { hasKind } from '../../domain/proof/network.ts';
import { runtimeProblem } from '../../domain/proof/proof.ts';
import { isCordonedByBelay } from '../../domain/rollout/max-unavailable.ts';
import type { RuntimeName } from '../../domain/runtime/runtime.ts';
import type { Assignment, Versions } from '../../domain/visit/visit.ts';
import { recheck } from '../checks/recheck.ts';
import type { Attempt } from '../execution/attempt.ts';
import { FailFast } from '../execution/fail-fast.ts';
import { finish, jobFor } from '../execution/jobs.ts';
import { settleAll } from '../execution/settle-all.ts';
import { admitProbePods } from '../proof/admission.ts';
import { workingFeatures } from '../proof/features.ts';
import { isDown, likelyTargets, reachTwice } from '../proof/network-targets.ts';
import { readyNodeBoundPods } from '../proof/node-bound-pods.ts';
import { NODE_FULL, ProbePodRun } from '../proof/probe-pod-run.ts';
import { confirmMachine } from './identity.ts';

export interface StartingPoint {
  /** The runtime is stale or does not answer. Stored histories contain this field name, so do not rename it. */
  runtimeNeedsMending: boolean;
  /** An earlier visit changed the node, so a rollback returns to the earlier node backup, not to what runs now. */
  halfDone: boolean;
  bearsOurCordon: boolean;
  /** Only a drain would make room for the proof's probe pods. */
  isFull?: boolean;
  versions?: Versions;
}

type Probed = Pick<Baseline, 'network' | 'features'>;

const REPAIR_FIRST =
  'repair the node first, as a rollback would have no working state to return to; to have belay repair it, which ends this rollout: belay doctor --fix --take-over';

/** Records the baseline and takes the node backup. A half-done node keeps its earlier backup. */
export async function takeBaseline(attempt: Attempt, assignment: Assignment): Promise<StartingPoint> {
  const { upgradeId, leftAs } = assignment;
  await confirmMachine(attempt.drivers, assignment.node);
  const host = attempt.drivers.host(assignment.node);
  const node = await attempt.drivers.cluster.nodes.get(assignment.node.name);
  const job = jobFor(assignment, 'snapshot', 'baseline');

  const owner = node.markedBy ?? upgradeId;
  const [earlier, kubelet, runtime] = await Promise.all([
    host.backups.baseline(owner),
    host.kubelet.inspect(),
    host.runtime.inspect(),
  ]);
  // A kubelet version that differs from the backup's means half done, unless an earlier hop was to install it.
  const isWhole = [earlier?.kubeletVersion, assignment.nodePlan.kubeletFrom].includes(kubelet?.version);
  const halfDone = earlier !== undefined && (leftAs !== 'serving' || isCordonedByBelay(node) || !isWhole);
  let isFull = false;
  if (!halfDone) {
    const checks = stepOf(assignment.nodePlan, 'repair') ? Promise.resolve() : recheck(attempt, assignment);
    // The probe pods start during the checks. A failed check is reported first, since it may be why the pods fail.
    const [, baseline] = await settleAll([
      checks,
      observe(attempt, host, assignment, checks, () => (isFull = true)),
    ]);
    await finish(attempt, 'backing up the running files', job, () => host.backups.take(job, baseline));
  } else if (owner !== upgradeId) {
    await finish(attempt, `reusing the node backup of ${owner}`, job, () => host.backups.adopt(job, owner));
  }
  const runtimeNeedsMending = runtimeProblem(runtime, false) !== undefined;
  const before = halfDone ? earlier : { kubeletVersion: kubelet?.version, runtimeVersion: runtime.version };
  const versions = {
    kubeletVersion: before.kubeletVersion ?? node.kubeletVersion,
    runtime: `${runtime.name} ${before.runtimeVersion ?? ''}`.trim(),
  };
  return { runtimeNeedsMending, halfDone, bearsOurCordon: isCordonedByBelay(node), isFull, versions };
}

async function observe(
  attempt: Attempt,
  host: Host,
  assignment: Assignment,
  checks: Promise<void>,
  onFull: () => void,
): Promise<Baseline> {
  const { node, nodePlan } = assignment;
  const { cluster } = attempt.drivers;
  const [kubelet, runtime] = await Promise.all([host.kubelet.inspect(), host.runtime.inspect()]);
  const failure = kubelet?.version ? runtimeProblem(runtime, true)?.message : 'the kubelet is not running';
  if (failure && nodePlan.course !== 'broken') {
    throw new BelayError('blocked', `${failure}, before belay has changed anything`, {
      remedy: REPAIR_FIRST,
    });
  }

  const sandboxImage = await host.runtime.sandboxImage();
  // A node that cannot be proved must not be changed, so check now that admission accepts its probe pods.
  await admitProbePods(cluster, node.name, runtime.name, sandboxImage);
  const before = await readyNodeBoundPods(attempt.drivers, node);
  // A running runtime cannot always start pods with on-disk helpers of another version.
  const startsPods = nodePlan.course !== 'broken' && runtime.version === runtime.versionOnDisk;
  const probed = startsPods
    ? await seenByProbePod(attempt, assignment, runtime.name, sandboxImage, checks, onFull)
    : undefined;
  // A mirror pod outlasts its manifest by a moment, so a pod whose manifest was just removed has gone by now.
  const left = (await cluster.pods.onNode(node.name)).filter(({ terminating }) => !terminating);
  const residents = before.filter(
    ({ kind, name, hasManifest }) =>
      kind === 'DaemonSet' || (hasManifest ?? left.some((pod) => pod.name === name)),
  );
  const { network } = probed ?? {};
  const isWhole = nodePlan.course !== 'broken';
  const features = probed?.features ?? (isWhole ? await workingFeatures(attempt.drivers, node) : undefined);
  const isNetworkUnknown = !network || (!hasKind(network, 'dns') && isDown(await cluster.pods.ofDns()));
  return {
    node: node.name,
    kubeletVersion: kubelet?.version ?? nodePlan.kubeletFrom,
    runtimeVersion: runtime.version ?? '',
    runtimeStale: runtime.stale,
    sandboxImage,
    residents,
    network: network ?? [],
    features,
    ...(isNetworkUnknown && { isNetworkUnknown }),
    ...(stepOf(nodePlan, 'set-cgroups') && { cgroupVersion: await host.machine.cgroupVersion() }),
  };
}

/** The targets that a probe pod reaches, and the node's features meanwhile. Undefined if no probe pod could run. */
async function seenByProbePod(
  attempt: Attempt,
  { node, spec }: Assignment,
  runtime: RuntimeName,
  image: string,
  checks: Promise<void>,
  onFull: () => void,
): Promise<Probed | undefined> {
  const { cluster } = attempt.drivers;
  const { machine } = attempt.drivers.host(node);
  const targets = await likelyTargets(cluster, node.name);
  const failFast = new FailFast(spec);
  let probed: Probed | undefined;
  const run = new ProbePodRun(cluster, node.name, runtime, image, async (containerId) => {
    const [network, features] = await Promise.all([
      reachTwice(machine, containerId, targets),
      workingFeatures(attempt.drivers, node, containerId),
    ]);
    probed = { network, features };
    return undefined;
  });
  try {
    await attempt.until('blocked', async () => {
      const problem = await run.advance(await cluster.pods.onNode(node.name));
      // Throws if the checks failed, so the wait for the probe pods ends.
      await checks;
      if (problem?.id === NODE_FULL) onFull();
      // Stop waiting on a full node. The drain makes room for the proof's probe pods.
      return run.hasRun || problem?.id === NODE_FULL
        ? undefined
        : failFast.watch(problem && { ...problem, remedy: REPAIR_FIRST }, 'blocked');
    });
  } finally {
    await run.discard();
  }
  return probed;
}

export async function storedBaseline(host: Host, upgradeId: string): Promise<Baseline> {
  const baseline = await host.backups.baseline(upgradeId);
  if (!baseline) throw new BelayError('undecided', 'the node has lost the backup of this visit');
  return baseline;
}
