import { symptomsOf, type Symptom } from '../diagnosis/symptoms.ts';
import { askDistributions } from '../distributions/index.ts';
import { needsKubernetes, type ClusterState, type InspectedNode } from '../facts/cluster-state.ts';
import { diffLines } from '../facts/differences.ts';
import type { Finding } from '../findings/finding.ts';
import { nodesToVisit } from '../operations/upgrade/nodes-to-visit.ts';
import { componentsProblem, runtimeProblem } from '../proof/proof.ts';
import { isCordonedByBelay } from '../rollout/max-unavailable.ts';
import { blocker } from './blocker.ts';

const REPAIR_FIRST = 'repair the node first (belay doctor --fix), or remove it from the cluster';

/** A node must be healthy before its upgrade, or a rollback would have no working state to return to. */
export function checkServices(state: ClusterState): Finding[] {
  return nodesToVisit(state).flatMap((node) => {
    // A half-upgraded node already has its node backup from the earlier upgrade.
    if (!node.host || isCordonedByBelay(node)) return [];
    const replacesKubelet = needsKubernetes(node, state.spec.to);
    const findings = symptomsOf(node.host).flatMap((symptom) =>
      judge(symptom, node, replacesKubelet, !state.spec.maintenance),
    );
    const failure = findings.some(({ severity }) => severity === 'blocker') ? undefined : failureOf(node);
    return failure ? [blocker('node-unhealthy', failure, REPAIR_FIRST, node.name)] : findings;
  });
}

function failureOf({ host, ready, notReadyReason }: InspectedNode): string | undefined {
  if (!host?.kubelet) return 'its kubelet is not running';
  if (!ready) return `it is not ready: ${notReadyReason ?? 'no reason given'}`;
  const problem =
    runtimeProblem(host.runtime, true) ??
    componentsProblem(host.components) ??
    askDistributions((each) => each.hostProblem?.(host));
  return problem?.message ?? (host.setup.oci ? undefined : "its runtime's configuration cannot be read");
}

function judge(
  { id, stage, message }: Symptom,
  { name, host }: InspectedNode,
  replacesKubelet: boolean,
  canRollBack: boolean,
): Finding[] {
  const changes = id === 'runtime-not-restarted' ? host?.setup.onDisk?.pending?.changes : undefined;
  const finding = (severity: Finding['severity'], remedy: string): Finding[] => [
    { id, severity, node: name, message, remedy, ...(changes?.length && { diff: diffLines(changes) }) },
  ];
  if (stage === 'broken') return finding('blocker', REPAIR_FIRST);
  if (id === 'kubelet-not-restarted' || id === 'kubelet-half-upgraded') {
    return replacesKubelet ? [] : finding('blocker', 'restart or upgrade that kubelet first');
  }
  if (id !== 'runtime-not-restarted' || stage !== 'armed')
    return finding('warning', 'belay doctor --fix repairs it');
  return host?.runtime.versionOnDisk
    ? finding(
        'warning',
        `none needed: belay restarts it during the visit${canRollBack ? ', and puts the running one back if that fails' : ''}`,
      )
    : finding('blocker', 'put a working binary there');
}
