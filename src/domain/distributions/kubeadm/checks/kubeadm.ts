import { blocker } from '../../../checks/blocker.ts';
import { orNone, unlessNotRun } from '../../../checks/not-run.ts';
import type { ClusterState } from '../../../facts/cluster-state.ts';
import type { KubeadmConfigs } from '../../../facts/preflight-queries.ts';
import type { Finding } from '../../../findings/finding.ts';
import { stepOf } from '../../../plan/node-plan.ts';
import type { Plan } from '../../../plan/plan.ts';
import { ignoresPreflightCheck } from '../../../spec.ts';

/** Predicts what kubeadm's own preflight would refuse. belay does not run that preflight, as it creates a Job. */
export function checkKubeadm(state: ClusterState, { nodePlans }: Plan): Finding[] {
  const applying = nodePlans
    .map((nodePlan) => stepOf(nodePlan, 'kubeadm'))
    .find((step) => step?.command === 'apply');
  const migratesDns =
    applying !== undefined && !applying.wrapper && !ignoresPreflightCheck(state.spec, 'CoreDNSMigration');
  return [
    ...unlessNotRun(state.preflight?.kubeadmConfigs, "hand edits, and kubeadm's ConfigMaps", (configs) =>
      migratesDns ? checkCoreDns(configs) : [],
    ),
    ...(applying && !ignoresPreflightCheck(state.spec, 'CreateJob') ? checkHealthJob(state) : []),
  ];
}

function checkCoreDns({ coreDnsImage: image }: KubeadmConfigs): Finding[] {
  // kubeadm knows releases by their digests too.
  if (image === undefined || /@sha256:|:v?\d+\.\d+\.\d+$/.test(image)) return [];
  const message = `kubeadm cannot tell which CoreDNS ${image} is, and so cannot migrate its Corefile`;
  const remedy =
    'give it the plain tag of its release: kubectl -n kube-system set image deployment/coredns coredns=IMAGE:vX.Y.Z';
  return [blocker('coredns-tag-unknown', message, remedy)];
}

/** The pod of kubeadm's health check Job tolerates only NoSchedule taints. */
function checkHealthJob({ preflight }: ClusterState): Finding[] {
  const rooms = orNone(preflight?.schedulableNodes);
  if (rooms.length === 0 || rooms.some(({ taints }) => taints.every(({ effect }) => effect !== 'NoExecute')))
    return [];
  const message = "every node has a NoExecute taint, so the Job of kubeadm's health check cannot run";
  const remedy =
    'take the taint off one node, or set kubeadm.ignorePreflightErrors: [CreateJob] in belay.yaml';
  return [blocker('health-job-unschedulable', message, remedy)];
}
