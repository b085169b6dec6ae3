import pLimit from 'p-limit';
import { symptomsOf, type Symptom } from '../../../domain/diagnosis/symptoms.ts';
import type { Drivers } from '../../../domain/drivers/index.ts';
import { BelayError } from '../../../domain/errors.ts';
import type { InspectedNode } from '../../../domain/facts/cluster-state.ts';
import {
  repairReportOn,
  type NodeToRepair,
  type RepairReport,
} from '../../../domain/operations/repair/planner.ts';
import type { Problem } from '../../../domain/proof/problem.ts';
import { kubeletProblem, runtimeProblem } from '../../../domain/proof/proof.ts';
import type { Spec } from '../../../domain/spec.ts';
import { Attempt } from '../../execution/attempt.ts';
import { diagnosed, FailFast } from '../../execution/fail-fast.ts';
import { inspectCluster, type InspectOptions } from '../../facts/cluster-state.ts';
import { ProbePodRun, NODE_FULL } from '../../proof/probe-pod-run.ts';

const NODES_AT_ONCE = 20;

/** The cause and remedy to report when no diagnosis rule matches. */
const UNEXPLAINED = {
  'runtime-down': {
    cause: 'The runtime is stopped or hung.',
    remedy: 'Restart it. If that does not help, reboot the machine.',
  },
  'kubelet-down': {
    cause: 'The kubelet is stopped, hung or cut off.',
    remedy: 'Restart it. If that does not help, reboot the machine.',
  },
  'pods-cannot-start': {
    cause: 'The node looks Ready, but cannot start and stop a pod.',
    remedy: 'Restart the kubelet. If that does not help, restart the runtime, and then the machine.',
  },
};

/** Looks for what an upgrade may have left broken. It changes nothing, except for running probe pods. */
export async function examineCluster(
  drivers: Drivers,
  spec: Spec,
  options: InspectOptions,
): Promise<RepairReport> {
  const state = await inspectCluster(drivers, spec, options, 'repair');
  options.onProgress('starting probe pods');
  const nodesToRepair = await pLimit(NODES_AT_ONCE).map(state.nodes, async (node): Promise<NodeToRepair> => {
    return { ...node, symptoms: await symptomsOn(drivers, spec, node) };
  });
  return repairReportOn(state, nodesToRepair);
}

async function symptomsOn(drivers: Drivers, spec: Spec, node: InspectedNode): Promise<Symptom[]> {
  if (!node.host) return [];
  const symptoms = symptomsOf(node.host);
  const isExplained = symptoms.some(({ stage }) => stage === 'broken');
  // A kubelet under pressure rejects probe pods, and no restart fixes that.
  const needsNoProbePod = isExplained || node.pressures !== undefined;
  try {
    const failure =
      (await serviceFailure(drivers, node)) ??
      (needsNoProbePod ? undefined : await podFailure(drivers, spec, node));
    if (!failure || (isExplained && failure.id in UNEXPLAINED)) return symptoms;
    // If the processes show the same failure, keep that symptom and add the log lines as its evidence.
    const same = symptoms.find(({ id, stage }) => id === failure.id && stage === 'broken');
    return [{ ...failure, ...same, seen: failure.seen }, ...symptoms.filter(({ id }) => id !== failure.id)];
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    const { message, details } = error;
    const remedy = details.remedy ?? 'Run belay doctor again.';
    const cause = 'Whether the node can start pods is therefore not known.';
    return [...symptoms, { id: 'check-not-run', stage: 'fragile', message, cause, remedy }];
  }
}

async function serviceFailure(drivers: Drivers, node: InspectedNode): Promise<Symptom | undefined> {
  if (!node.host) return undefined;
  const { runtime, kubelet } = drivers.host(node);
  const againstRuntime = runtimeProblem(node.host.runtime, true);
  if (againstRuntime) return broken('runtime-down', diagnosed(againstRuntime, await runtime.recentLog()));
  const notReady = node.ready
    ? undefined
    : { message: `the node is not ready: ${node.notReadyReason ?? ''}` };
  const againstKubelet = kubeletProblem(node.host.kubelet, undefined) ?? notReady;
  return againstKubelet && broken('kubelet-down', diagnosed(againstKubelet, await kubelet.recentLog()));
}

/** Runs probe pods, because a node can be Ready and still fail to start pods. */
async function podFailure(drivers: Drivers, spec: Spec, node: InspectedNode): Promise<Symptom | undefined> {
  if (!node.host) return undefined;
  const { cluster } = drivers;
  const image = await drivers.host(node).runtime.sandboxImage();
  const run = new ProbePodRun(cluster, node.name, node.host.runtime.name, image);
  const attempt = new Attempt(() => drivers, spec, 'examine', new AbortController().signal, undefined, node);
  const failFast = new FailFast(spec);
  try {
    await attempt.until('node-failed', async () => {
      const before = run.progress;
      const problem = await run.advance(await cluster.pods.onNode(node.name));
      if (run.progress > before) attempt.restartClock();
      return failFast.watch(problem);
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof BelayError) || error.kind !== 'node-failed' || error.details.id === NODE_FULL)
      throw error;
    return broken('pods-cannot-start', { message: error.message, ...error.details });
  } finally {
    await run.discard();
  }
}

function broken(unexplained: keyof typeof UNEXPLAINED, problem: Problem): Symptom {
  const usual = UNEXPLAINED[unexplained];
  const { id = unexplained, cause = usual.cause, remedy = usual.remedy } = problem;
  return { ...problem, id, stage: 'broken', cause, remedy };
}
