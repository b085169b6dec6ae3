import pLimit from 'p-limit';
import { BelayError } from '../domain/errors.ts';
import { kubeletObjection, runtimeObjection } from '../domain/proof.ts';
import { repairReportOn, type Patient, type RepairReport } from '../domain/repair-planner.ts';
import type { Spec } from '../domain/spec.ts';
import type { SurveyedNode } from '../domain/survey.ts';
import { symptomsOf, type Symptom } from '../domain/symptoms.ts';
import type { World } from '../domain/world.ts';
import { Attempt } from './attempt.ts';
import { CanaryRun, NODE_FULL } from './canary-run.ts';
import { diagnosed, Sentinel } from './sentinel.ts';
import { surveyCluster, type SurveyOptions } from './survey.ts';
import type { Objection } from '../domain/proof/problem.ts';

const NODES_AT_ONCE = 20;

/** What is wrong where no rule knows why. */
const UNEXPLAINED = {
  'runtime-down': {
    cause: 'The runtime is stopped or hung.',
    remedy: 'Restart it; failing that, the machine.',
  },
  'kubelet-down': {
    cause: 'The kubelet is stopped, hung or cut off.',
    remedy: 'Restart it; failing that, the machine.',
  },
  'pods-cannot-start': {
    cause: 'The node looks Ready, and cannot get a pod started and stopped.',
    remedy: 'Restart the kubelet; failing that, the runtime; failing that, the machine.',
  },
};

/** Looks for what an upgrade may have left broken. It changes nothing, but for its own canary pods. */
export async function examineCluster(
  world: World,
  spec: Spec,
  options: SurveyOptions,
): Promise<RepairReport> {
  const survey = await surveyCluster(world, spec, options, 'repair');
  options.onProgress('starting canary pods');
  const patients = await pLimit(NODES_AT_ONCE).map(survey.nodes, async (node): Promise<Patient> => {
    return { ...node, symptoms: await symptomsOn(world, spec, node) };
  });
  return repairReportOn(survey, patients);
}

async function symptomsOn(world: World, spec: Spec, node: SurveyedNode): Promise<Symptom[]> {
  if (!node.host) return [];
  const symptoms = symptomsOf(node.host);
  const isExplained = symptoms.some(({ stage }) => stage === 'broken');
  // A kubelet under pressure turns canaries away, and no restart mends that.
  const needsNoCanary = isExplained || node.pressures !== undefined;
  try {
    const failure =
      (await serviceFailure(world, node)) ??
      (needsNoCanary ? undefined : await podFailure(world, spec, node));
    if (!failure || (isExplained && failure.id in UNEXPLAINED)) return symptoms;
    // The log's line is the evidence for what the processes show.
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

async function serviceFailure(world: World, node: SurveyedNode): Promise<Symptom | undefined> {
  if (!node.host) return undefined;
  const { runtime, kubelet } = world.host(node);
  const againstRuntime = runtimeObjection(node.host.runtime, true);
  if (againstRuntime) return broken('runtime-down', diagnosed(againstRuntime, await runtime.recentLog()));
  const notReady = node.ready
    ? undefined
    : { message: `the node is not ready: ${node.notReadyReason ?? ''}` };
  const againstKubelet = kubeletObjection(node.host.kubelet, undefined) ?? notReady;
  return againstKubelet && broken('kubelet-down', diagnosed(againstKubelet, await kubelet.recentLog()));
}

/** Ready says nothing of whether a pod can start, so one is tried. */
async function podFailure(world: World, spec: Spec, node: SurveyedNode): Promise<Symptom | undefined> {
  if (!node.host) return undefined;
  const { cluster } = world;
  const image = await world.host(node).runtime.sandboxImage();
  const run = new CanaryRun(cluster, node.name, node.host.runtime.name, image);
  const attempt = new Attempt(() => world, spec, 'examine', new AbortController().signal, undefined, node);
  const sentinel = new Sentinel(spec);
  try {
    await attempt.until('node-failed', async () => {
      const before = run.progress;
      const objection = await run.advance(await cluster.pods.onNode(node.name));
      if (run.progress > before) attempt.restartClock();
      return sentinel.watch(objection);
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

function broken(unexplained: keyof typeof UNEXPLAINED, objection: Objection): Symptom {
  const usual = UNEXPLAINED[unexplained];
  const { id = unexplained, cause = usual.cause, remedy = usual.remedy } = objection;
  return { ...objection, id, stage: 'broken', cause, remedy };
}
