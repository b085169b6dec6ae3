import type { ClusterState } from '../facts/cluster-state.ts';
import type { QosClass } from '../facts/cluster.ts';
import type { Finding } from '../findings/finding.ts';
import { blocker } from './blocker.ts';
import { ifNotRun, unlessNotRun } from './not-run.ts';

/** Checks whether RBAC or admission would refuse the upgrade's own API requests. */
export function checkAdmission(state: ClusterState): Finding[] {
  return [
    ...unlessNotRun(state.preflight?.forbidden, "belay's own permissions", checkPermissions),
    ...checkProbePod(state),
    ...(state.preflight?.missingClasses ?? []).map(classMissing),
  ];
}

function checkPermissions(forbidden: string[]): Finding[] {
  if (forbidden.length === 0) return [];
  const subject = forbidden.join(', ');
  const remedy = "use a cluster administrator's kubeconfig, or grant those permissions";
  return [{ ...blocker('permissions-missing', `these credentials may not ${subject}`, remedy), subject }];
}

function checkProbePod({ probePodRefusal: refusal }: ClusterState): Finding[] {
  if (refusal?.kind === 'blocked')
    return [blocker('canary-refused', refusal.message, refusal.details.remedy ?? '')];
  if (refusal?.message.includes('failed calling webhook')) {
    return [blocker('canary-refused', refusal.message, 'bring that webhook back, or have it fail open')];
  }
  return ifNotRun(refusal, 'whether probe pods are admitted');
}

function classMissing(qosClass: QosClass): Finding {
  return {
    id: 'canary-class-missing',
    severity: 'warning',
    message: `admission does not let a probe pod be ${qosClass}, so the proof cannot test pods of that class`,
    remedy: 'see what sets their resources: kubectl -n kube-system describe limitranges',
  };
}
