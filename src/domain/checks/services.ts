import { bearsOurCordon } from '../allowance.ts';
import { componentsObjection, runtimeObjection } from '../proof.ts';
import { containersObjection } from '../rke/release.ts';
import { needsKubernetes, nodesToVisit, type Survey, type SurveyedNode } from '../survey.ts';
import { symptomsOf, type Symptom } from '../symptoms.ts';
import type { Finding } from '../findings/finding.ts';

const MEND_FIRST = 'mend the node first (belay doctor --fix), or remove it from the cluster';

/** A node must work before its upgrade, or there would be nothing proved to go back to. */
export function checkServices(survey: Survey): Finding[] {
  return nodesToVisit(survey).flatMap((node) => {
    // A node that an upgrade left half done has its snapshot already.
    if (!node.host || bearsOurCordon(node)) return [];
    const replacesKubelet = needsKubernetes(node, survey.spec.to);
    const findings = symptomsOf(node.host).flatMap((symptom) => judge(symptom, node, replacesKubelet));
    const trouble = findings.some(({ severity }) => severity === 'blocker') ? undefined : troubleOf(node);
    if (!trouble) return findings;
    return [
      { id: 'node-unhealthy', severity: 'blocker', node: node.name, message: trouble, remedy: MEND_FIRST },
    ];
  });
}

function troubleOf({ host, ready, notReadyReason }: SurveyedNode): string | undefined {
  if (!host?.kubelet) return 'its kubelet is not running';
  if (!ready) return `it is not ready: ${notReadyReason ?? 'no reason given'}`;
  const objection =
    runtimeObjection(host.runtime, true) ??
    componentsObjection(host.components) ??
    containersObjection(host.containers ?? []);
  return objection?.message ?? (host.setup.oci ? undefined : "its runtime's configuration cannot be read");
}

function judge(
  { id, stage, message }: Symptom,
  { name, host }: SurveyedNode,
  replacesKubelet: boolean,
): Finding[] {
  const finding = (severity: Finding['severity'], remedy: string): Finding[] => [
    { id, severity, node: name, message, remedy },
  ];
  if (stage === 'broken') return finding('blocker', MEND_FIRST);
  if (id === 'kubelet-not-restarted' || id === 'kubelet-half-upgraded') {
    return replacesKubelet ? [] : finding('blocker', 'restart or upgrade that kubelet first');
  }
  if (id !== 'runtime-not-restarted' || stage !== 'armed')
    return finding('warning', 'belay doctor --fix mends it');
  return host?.runtime.versionOnDisk
    ? finding(
        'warning',
        'none needed: belay restarts it during the visit, and puts the running one back if that fails',
      )
    : finding('blocker', 'put a file there that runs');
}
