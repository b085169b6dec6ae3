import { checkStackedEtcd } from '../distributions/kubeadm/checks/etcd-stacked.ts';
import { checkKubeadm } from '../distributions/kubeadm/checks/kubeadm.ts';
import { checkKubespray } from '../distributions/kubespray/checks.ts';
import { checkImages } from '../distributions/machine-image/checks.ts';
import { checkRke } from '../distributions/rke1/checks.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import type { Plan } from '../plan/plan.ts';
import { checkAddons } from './addons.ts';
import { checkAdmission } from './admission.ts';
import { checkAvailability } from './availability.ts';
import { checkOtherCertificates } from './certificates.ts';
import { checkDownloads } from './downloads.ts';
import { checkDrains } from './drains.ts';
import { checkEtcdHealth } from './etcd-health.ts';
import { checkEtcd } from './etcd.ts';
import { checkLayout } from './layout.ts';
import { checkNodes } from './nodes.ts';
import { checkOpenUpgrade } from './open-upgrade.ts';
import { withOverrides } from './overrides.ts';
import { checkPods } from './pods.ts';
import { checkPolicy } from './policy.ts';
import { checkPressure } from './pressure.ts';
import { checkReachability } from './reachability.ts';
import { checkRehearsal } from './rehearsal.ts';
import { checkReleases } from './releases.ts';
import { checkRemovedApis } from './removed-apis.ts';
import { checkRuntime } from './runtime.ts';
import { checkServices } from './services.ts';
import { checkSkew } from './skew.ts';

const CHECKS: ((state: ClusterState, plan: Plan) => Finding[])[] = [
  checkOpenUpgrade,
  checkSkew,
  checkReleases,
  checkReachability,
  checkLayout,
  checkServices,
  checkPressure,
  checkRuntime,
  checkEtcd,
  checkKubespray,
  checkRke,
  checkImages,
  checkDownloads,
  checkRehearsal,
  checkNodes,
  checkOtherCertificates,
  checkEtcdHealth,
  checkStackedEtcd,
  checkKubeadm,
  checkAddons,
  checkPolicy,
  checkAvailability,
  checkPods,
  checkDrains,
  checkAdmission,
  checkRemovedApis,
];

const SEVERITIES: Finding['severity'][] = ['blocker', 'warning', 'info'];

export function findingsOf(state: ClusterState, plan: Plan): Finding[] {
  const findings = withOverrides(
    CHECKS.flatMap((check) => check(state, plan)),
    state.spec.ignore,
  );
  return SEVERITIES.flatMap((severity) => findings.filter((finding) => finding.severity === severity));
}
