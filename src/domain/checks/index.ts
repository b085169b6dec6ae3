import { DISTRIBUTIONS } from '../distributions/index.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Finding } from '../findings/finding.ts';
import { nodesToVisit } from '../operations/upgrade/nodes-to-visit.ts';
import type { Plan } from '../plan/plan.ts';
import { checkAddonRanges } from './addon-ranges.ts';
import { checkAddonUpgrades } from './addon-upgrades.ts';
import { checkAddons } from './addons.ts';
import { checkAdmission } from './admission.ts';
import { checkAvailability } from './availability.ts';
import { checkOtherCertificates } from './certificates.ts';
import { checkCopy } from './copy.ts';
import { checkDownloads } from './downloads.ts';
import { checkDrains } from './drains.ts';
import { checkEtcdHealth } from './etcd-health.ts';
import { checkEtcd } from './etcd.ts';
import { checkLayout } from './layout.ts';
import { checkMaintenance } from './maintenance.ts';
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
import { checkSoak } from './soak.ts';

type Check = (state: ClusterState, plan: Plan) => Finding[];

const CHECKS: Check[] = [
  checkOpenUpgrade,
  checkSkew,
  checkReleases,
  checkReachability,
  checkLayout,
  checkServices,
  checkPressure,
  checkRuntime,
  checkEtcd,
  (state) => DISTRIBUTIONS.flatMap((each) => each.checkCluster?.(state, nodesToVisit(state)) ?? []),
  checkDownloads,
  checkRehearsal,
  checkCopy,
  checkNodes,
  checkOtherCertificates,
  checkEtcdHealth,
  (state, plan) => DISTRIBUTIONS.flatMap((each) => each.checkPlan?.(state, plan) ?? []),
  checkAddons,
  checkPolicy,
  checkSoak,
  checkAvailability,
  checkPods,
  checkDrains,
  checkAdmission,
  checkRemovedApis,
  checkAddonRanges,
  checkAddonUpgrades,
];

/** For maintenance: what a drain and a restart need, and nothing about versions. */
const MAINTENANCE_CHECKS: Check[] = [
  checkOpenUpgrade,
  checkReachability,
  checkMaintenance,
  checkServices,
  checkPressure,
  checkNodes,
  checkEtcdHealth,
  checkPolicy,
  checkAvailability,
  checkPods,
  checkDrains,
  checkAdmission,
];

const SEVERITIES: Finding['severity'][] = ['blocker', 'warning', 'info'];

export function findingsOf(state: ClusterState, plan: Plan, more: Finding[] = []): Finding[] {
  const findings = withOverrides(
    [
      ...(state.spec.maintenance ? MAINTENANCE_CHECKS : CHECKS).flatMap((check) => check(state, plan)),
      ...more,
    ],
    state.spec.ignore,
  );
  return SEVERITIES.flatMap((severity) => findings.filter((finding) => finding.severity === severity));
}
