import { relevantLines } from '../../domain/diagnosis/evidence.ts';
import { symptomsOf } from '../../domain/diagnosis/symptoms.ts';
import type { Cluster } from '../../domain/drivers/cluster.ts';
import type { FileSet } from '../../domain/drivers/file-set.ts';
import type { Host } from '../../domain/drivers/host.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Pod } from '../../domain/facts/cluster.ts';
import type { Baseline, Component, KubeletProcess } from '../../domain/facts/host.ts';
import { formatDuration } from '../../domain/format.ts';
import {
  movesKubernetes,
  plannedRuntimeOf,
  restoringOf,
  stepOf,
  rollsBackControlPlane,
} from '../../domain/plan/node-plan.ts';
import { ADDON_NOT_READY } from '../../domain/proof/addons.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import {
  componentsProblem,
  emulationProblem,
  kubeletProblem,
  nodeBoundPodOf,
  nodeBoundPodProblem,
  ociProblem,
  reportProblem,
  runtimeProblem,
  syncProblem,
} from '../../domain/proof/proof.ts';
import type { RuntimeName } from '../../domain/runtime/runtime.ts';
import type { Assignment, Proved, Versions } from '../../domain/visit/visit.ts';
import type { StandaloneProof } from '../distributions/distribution.ts';
import { proveStandalone } from '../distributions/index.ts';
import type { Attempt } from '../execution/attempt.ts';
import { diagnosed, FailFast } from '../execution/fail-fast.ts';
import { examine } from '../facts/examine.ts';
import { storedBaseline } from '../visit/baseline.ts';
import { proveCgroups } from './cgroups.ts';
import { lostFeatureProblem } from './features.ts';
import { NetworkProof } from './network.ts';
import { isRemovedByOwner } from './node-bound-pods.ts';
import { NODE_FULL, ProbePodRun } from './probe-pod-run.ts';
import { ReadinessWait } from './readiness.ts';

/** These problems are not the node's fault, so they do not cause a rollback. */
const NO_VERDICT: unknown[] = [NODE_FULL, ADDON_NOT_READY];

/** Proves that the node works on these files. */
export async function prove(attempt: Attempt, assignment: Assignment, files: FileSet): Promise<Proved> {
  const host = attempt.drivers.host(assignment.node);
  const baseline = await storedBaseline(host, assignment.upgradeId);
  const cgroups = await proveCgroups(host, assignment.nodePlan, files, baseline);
  const proof = new Proof(attempt, host, assignment, files, baseline);
  const failFast = new FailFast(assignment.spec);
  try {
    await attempt.until('node-failed', async () => failFast.watch(await proof.look()));
  } catch (error) {
    await proof.discardProbePods();
    const isNoVerdict = error instanceof BelayError && NO_VERDICT.includes(error.details.id);
    throw isNoVerdict ? new BelayError('undecided', error.message, error.details) : error;
  }
  return { ...proof.proved, ...proof.network.result, ...cgroups };
}

/** Every look repeats all checks, most basic first, so a pass means that they all held at the same time. */
class Proof {
  proved: Versions = { kubeletVersion: '', runtime: '' };
  readonly network: NetworkProof;
  private readonly readiness: ReadinessWait;
  private readonly cluster: Cluster;
  /** The versions that must be running. Undefined accepts any version. */
  private readonly expected: {
    kubelet?: string;
    runtime?: string;
    controlPlane?: string;
  };
  private probePods?: { kubeletInstance: string; run: ProbePodRun };
  private readonly linesRead = new Set<string>();
  private steady?: { containers: string; since: number };

  constructor(
    private readonly attempt: Attempt,
    private readonly host: Host,
    private readonly assignment: Assignment,
    private readonly files: FileSet,
    private readonly baseline: Baseline,
  ) {
    this.cluster = attempt.drivers.cluster;
    this.network = new NetworkProof(attempt, assignment, files, baseline);
    this.readiness = new ReadinessWait(attempt, assignment.spec);
    const { nodePlan } = assignment;
    const restore = restoringOf(nodePlan);
    this.expected = {
      target: {
        kubelet: nodePlan.leavesKubelet ? nodePlan.kubeletFrom : nodePlan.kubeletTo,
        runtime: stepOf(nodePlan, 'prove')?.runtime,
        controlPlane: movesKubernetes(nodePlan) ? nodePlan.kubeletTo : undefined,
      },
      // A restore puts the old control plane back, and does not change the runtime.
      snapshot: restore
        ? { kubelet: baseline.kubeletVersion || undefined, controlPlane: restore.controlPlane?.version }
        : {
            kubelet: baseline.kubeletVersion,
            runtime: baseline.runtimeVersion,
            controlPlane: rollsBackControlPlane(nodePlan) ? nodePlan.controlPlaneFrom : undefined,
          },
      current: {},
    }[files];
  }

  async look(): Promise<Problem | undefined> {
    const { host, files, expected } = this;
    const { steady } = this;
    this.steady = undefined;
    const [kubelet, runtime, components] = await Promise.all([
      host.kubelet.inspect(),
      host.runtime.inspect(),
      this.assignment.nodePlan.role === 'control-plane' ? host.controlPlane.components() : [],
    ]);

    // Check the node before calling the API: if this node broke the API server, that is a failure, not an outage.
    const againstRuntime = runtimeProblem(runtime, files === 'snapshot', expected.runtime);
    if (againstRuntime)
      return againstRuntime.id ? againstRuntime : diagnosed(againstRuntime, await host.runtime.recentLog());
    const againstKubelet = kubeletProblem(kubelet, expected.kubelet);
    if (againstKubelet) return diagnosed(againstKubelet, await host.kubelet.recentLog());
    const standalone = await proveStandalone(host, this.assignment.nodePlan, files, runtime.name);
    if (standalone.problem) return standalone.problem;
    const againstComponents =
      componentsProblem(components, expected.controlPlane) ??
      (files === 'target' ? emulationProblem(components, this.assignment.nodePlan) : undefined);
    if (againstComponents) return this.withFreshLog(againstComponents);
    if (!kubelet) throw new Error('the proof passed a kubelet that is not running');

    const { name } = this.assignment.node;
    const [node, leaseRenewedAtMs, pods] = await Promise.all([
      this.cluster.nodes.get(name),
      this.cluster.nodes.leaseRenewedAtMs(name),
      this.cluster.pods.onNode(name),
    ]);
    const againstReport = reportProblem(node, leaseRenewedAtMs, kubelet);
    if (againstReport) return this.withFreshLog(againstReport);

    // The settle time passes beside the later checks. Control-plane pods are left out: their health was just checked.
    const own = new Set(components.map(({ containerId }) => containerId));
    const probed = pods.filter((pod) => this.wasReady(pod) && !pod.containerIds.some((id) => own.has(id)));
    const unsettled = this.settleProblem(components, standalone.instances, probed, steady);
    return (
      (await this.probePodsOf(kubelet, runtime.name).advance(pods)) ??
      (await this.nodeBoundPodsProblem(pods)) ??
      syncProblem(components, pods) ??
      this.readiness.problem(probed, kubelet, leaseRenewedAtMs) ??
      unsettled ??
      (await this.symptomProblem())
    );
  }

  async discardProbePods(): Promise<void> {
    await this.probePods?.run.discard();
  }

  /** A healthy kubelet may have recovered from an error that it logged earlier, so only new log lines count. */
  private async withFreshLog(problem: Problem): Promise<Problem> {
    const log = await this.host.kubelet.recentLog();
    const fresh = diagnosed(
      problem,
      log.filter((line) => !this.linesRead.has(line)),
    );
    for (const line of log) this.linesRead.add(line);
    return fresh.id ? fresh : { ...problem, seen: relevantLines(log) };
  }

  /** Probe pods prove only the kubelet process that ran them, so a new process gets a new run. */
  private probePodsOf({ instance }: KubeletProcess, runtime: RuntimeName): ProbePodRun {
    if (this.probePods?.kubeletInstance !== instance) {
      const { cluster, baseline } = this;
      const run = new ProbePodRun(
        cluster,
        this.assignment.node.name,
        runtime,
        baseline.sandboxImage,
        async (containerId) => (await this.network.look(containerId)) ?? this.featureProblem(containerId),
      );
      this.probePods = { kubeletInstance: instance, run };
    }
    return this.probePods.run;
  }

  /** The kubelet's log often says why, as when it refuses a static pod's manifest. */
  private async featureProblem(containerId: string): Promise<Problem | undefined> {
    const problem = await lostFeatureProblem(
      this.attempt.drivers,
      this.assignment,
      this.baseline,
      this.files,
      containerId,
    );
    if (!problem || problem.seen?.length) return problem;
    return { ...problem, seen: relevantLines(await this.host.kubelet.recentLog()) };
  }

  private async nodeBoundPodsProblem(pods: Pod[]): Promise<Problem | undefined> {
    const running = await this.host.runtime.running();
    for (const nodeBoundPod of this.baseline.residents) {
      const problem = nodeBoundPodProblem(nodeBoundPod, pods, running);
      if (problem && !(await isRemovedByOwner(this.attempt.drivers, this.assignment.node, nodeBoundPod)))
        return problem;
    }
    return undefined;
  }

  private wasReady(pod: Pod): boolean {
    return this.baseline.residents.some(({ name }) => name === nodeBoundPodOf(pod)?.name);
  }

  /** A new kubelet may restart the control plane just after reporting Ready, and a crashing pod is ready at first. */
  private settleProblem(
    components: Component[],
    standalone: StandaloneProof['instances'],
    pods: Pod[],
    before: Proof['steady'],
  ): Problem | undefined {
    const { spec, node, nodePlan } = this.assignment;
    if (components.length + standalone.length === 0 && !stepOf(nodePlan, 'prove')?.settles) return undefined;

    // A mirror pod shows its component's container late.
    const isOfComponent = (pod: string): boolean =>
      components.some(({ name }) => pod === `${name}-${node.name}`);
    const containers = [
      ...components.map(({ containerId }) => containerId),
      ...standalone,
      ...pods
        .filter(({ name }) => !isOfComponent(name))
        .flatMap(({ ready, containerIds }) => [ready, ...containerIds]),
    ].join();
    this.steady = before?.containers === containers ? before : { containers, since: performance.now() };
    if (performance.now() - this.steady.since >= spec.settleMs) return undefined;
    const who = components.length > 0 ? 'the control plane has' : "the node's DaemonSet and static pods have";
    return { message: `${who} not yet been healthy for ${formatDuration(spec.settleMs)}` };
  }

  /** The slowest check, so it runs last. A repair must also clear the symptoms that would only break the node later. */
  private async symptomProblem(): Promise<Problem | undefined> {
    const change = plannedRuntimeOf(this.assignment.nodePlan);
    const repair = stepOf(this.assignment.nodePlan, 'repair');
    const node = await examine(this.host);
    const toRemediate = this.files === 'current' ? (repair?.failures ?? []) : [];
    const symptom = symptomsOf(node).find(
      ({ id, stage }) => stage === 'broken' || (toRemediate.includes(id) && id !== 'kubelet-half-upgraded'),
    );
    if (symptom) {
      const { stage: _stage, ...problem } = symptom;
      return problem;
    }

    const { kubelet, runtime, setup } = node;
    this.proved = {
      kubeletVersion: kubelet?.version ?? '',
      runtime: `${runtime.name} ${runtime.version ?? ''} with ${setup.oci?.name ?? 'its OCI runtime'}`,
    };
    return change && this.files === 'target' ? ociProblem(setup, change) : undefined;
  }
}
