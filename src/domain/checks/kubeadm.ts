import type { KubeadmConfigs } from '../outlook.ts';
import type { Plan } from '../plan.ts';
import type { Survey } from '../survey.ts';
import { blocker } from './blocker.ts';
import type { Finding } from '../findings/finding.ts';
import { judging, orNone } from './not-run.ts';

/** What kubeadm's own preflight would refuse. Running that would create a Job. */
export function checkKubeadm(survey: Survey, { profiles }: Plan): Finding[] {
  const applying = profiles.find(({ kubeadm }) => kubeadm === 'apply');
  const ignores = (name: string): boolean =>
    survey.spec.kubeadm.ignorePreflightErrors.some((each) => each.toLowerCase() === name.toLowerCase());
  const migratesDns = applying !== undefined && !applying.kubespray && !ignores('CoreDNSMigration');
  return [
    ...judging(survey.seen?.kubeadmConfigs, "hand edits, and kubeadm's ConfigMaps", (configs) =>
      migratesDns ? checkCoreDns(configs) : [],
    ),
    ...(applying && !ignores('CreateJob') ? checkHealthJob(survey) : []),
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

/** Its pod tolerates NoSchedule, and nothing else. */
function checkHealthJob({ seen }: Survey): Finding[] {
  const rooms = orNone(seen?.rooms);
  if (rooms.length === 0 || rooms.some(({ taints }) => taints.every(({ effect }) => effect !== 'NoExecute')))
    return [];
  const message = "every node has a NoExecute taint, so the Job of kubeadm's health check cannot run";
  const remedy =
    'take the taint off one node, or set kubeadm.ignorePreflightErrors: [CreateJob] in belay.yaml';
  return [blocker('health-job-unschedulable', message, remedy)];
}
