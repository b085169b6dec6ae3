import { certificatesOf } from '../../checks/certificates.ts';
import { checkLayoutOf } from '../../checks/layout.ts';
import { checkOpenUpgrade } from '../../checks/open-upgrade.ts';
import { checkReachability } from '../../checks/reachability.ts';
import type { Symptom } from '../../diagnosis/symptoms.ts';
import { lossFindings, podsWithDataOn, workloadsOf } from '../../drain/empty-dirs.ts';
import { memberHostsOf } from '../../etcd/hosts.ts';
import { restartStopsPods, type ClusterState, type InspectedNode } from '../../facts/cluster-state.ts';
import type { Role } from '../../facts/cluster.ts';
import { pressureFindings } from '../../facts/pressure.ts';
import type { Finding } from '../../findings/finding.ts';
import type { NodePlan } from '../../plan/node-plan.ts';
import type { VisitPhase } from '../../plan/plan.ts';
import type { PlanReport } from '../../plan/report.ts';
import { byName, PlanRows } from '../../plan/rows.ts';
import type { Step, StepOf } from '../../plan/steps.ts';
import { isCordonedByBelay, isOut } from '../../rollout/max-unavailable.ts';
import { restartStrands } from '../../runtime/runtime.ts';
import type { Spec } from '../../spec.ts';
import { oldest } from '../../version.ts';
import { escalationFor, needsDrain, REMEDIES, type Remedy } from '../../visit/remedies.ts';
import { restartSteps, rollbackSteps } from '../rollback/planner.ts';

export interface NodeToRepair extends InspectedNode {
  symptoms: Symptom[];
}

export interface RepairReport extends PlanReport {
  /** The findings that keep the plan from running. `findings` has them too. */
  obstacles: Finding[];
}

const SEVERITY: Record<Symptom['stage'], Finding['severity']> = {
  broken: 'blocker',
  armed: 'blocker',
  fragile: 'warning',
};

/** What `doctor` says, and what `--fix` would do about it. */
export function repairReportOn(state: ClusterState, nodesToRepair: NodeToRepair[]): RepairReport {
  const { spec, cluster, lease } = state;
  const unfit = [
    ...checkReachability(state),
    ...nodesToRepair.flatMap((node) => checkLayoutOf(node, 'repair')),
  ];
  const known = nodesToRepair.filter(
    ({ name }) => !unfit.some((finding) => finding.node === name && !state.unpaired.includes(finding)),
  );
  const obstacles = checkOpenUpgrade(state);
  const version = oldest(nodesToRepair.map(({ kubeletVersion }) => kubeletVersion)) ?? '';

  const members = new Set(memberHostsOf(state).map(({ name }) => name));
  const rows = new PlanRows();
  const visits = known
    .sort((a, b) => Number(isOut(b)) - Number(isOut(a)) || byName(a, b))
    .map((node) => {
      const repair = repairStepFor(node, spec);
      return {
        node,
        escalation: repair.escalation,
        nodePlan: planRepair(node, repair, members.has(node.name)),
      };
    })
    .filter(({ node, escalation }) => escalation.length > 0 || isMerelyCordoned(node))
    // A node under pressure cannot pass its proof, so repair it only if it is already broken.
    .filter(({ node }) => !node.pressures || isBroken(node));
  const phase = (name: string, role: Role, drains: boolean): VisitPhase => ({
    name,
    serial: role === 'control-plane' || visits.some(({ nodePlan }) => nodePlan.etcdLayout),
    rows: visits
      .filter(({ node, escalation }) => node.role === role && costsBudget(node, escalation) === drains)
      .map(({ node, nodePlan }) => rows.rowFor(node, nodePlan)),
  });
  // Repairs that use no maxUnavailable slot go first, which frees slots for those that drain.
  const phases = [
    phase('control-plane', 'control-plane', false),
    phase('workers', 'worker', false),
    phase('drained-control-plane', 'control-plane', true),
    phase('drained-workers', 'worker', true),
  ].filter((each) => each.rows.length > 0);
  const drained = new Set(
    visits.flatMap(({ node, escalation }) => (escalation.some(needsDrain) ? node.name : [])),
  );
  const losing = podsWithDataOn(drained, state.pods);

  return {
    plan: {
      cluster,
      purpose: 'repair',
      from: version,
      to: version,
      ...rows.shared,
      phases,
      emptyDirs: workloadsOf(losing),
    },
    findings: [
      ...obstacles,
      ...unfit,
      ...nodesToRepair.flatMap((node) => pressureFindings(node, 'blocker')),
      ...known.flatMap(findingsOn),
      ...lossFindings(losing, 'if a repair needs a drain, the drain deletes'),
    ],
    finished: known
      .filter((node) => !node.pressures && findingsOn(node).length === 0)
      .map(({ name }) => name),
    openUpgradeId: lease?.upgradeId,
    obstacles: obstacles.filter(({ severity }) => severity === 'blocker'),
  };
}

function findingsOn(node: NodeToRepair): Finding[] {
  const findings = node.symptoms.map(({ id, stage, message, cause, remedy, seen }): Finding => {
    return { id, severity: SEVERITY[stage], node: node.name, message, cause, remedy, seen };
  });
  findings.push(...certificatesOf(node));
  if (!isCordonedByBelay(node)) return findings;
  const message = `${node.markedBy ?? 'belay'} has left it cordoned, because it has not passed the proof`;
  const remedy = 'belay doctor --fix uncordons it once it is proved.';
  return [...findings, { id: 'node-left-cordoned', severity: 'warning', node: node.name, message, remedy }];
}

function isMerelyCordoned(node: NodeToRepair): boolean {
  return isCordonedByBelay(node) && !isBroken(node);
}

function isBroken({ symptoms }: NodeToRepair): boolean {
  return symptoms.some(({ stage }) => stage === 'broken');
}

function costsBudget(node: NodeToRepair, [first]: Remedy[]): boolean {
  return first !== undefined && needsDrain(first) && !isOut(node);
}

function planRepair(node: NodeToRepair, repair: Step, hasMember: boolean): NodePlan {
  const { host, role, kubeletVersion } = node;
  return {
    operation: 'repair',
    course: isBroken(node) ? 'broken' : 'forward',
    role,
    arch: host?.facts.arch ?? 'unknown',
    kubeletFrom: kubeletVersion,
    kubeletTo: kubeletVersion,
    etcdLayout: role === 'worker' && hasMember ? 'host-service' : undefined,
    restartStopsPods: restartStopsPods(node),
    steps: [
      { kind: 'stage', steers: false },
      { kind: 'take-baseline' },
      { kind: 'adopt-cordon' },
      repair,
      { kind: 'uncordon' },
    ],
    rollback: rollbackSteps(restartSteps(), { kind: 'prove', settles: true }),
  };
}

function repairStepFor(node: NodeToRepair, spec: Spec): StepOf<'repair'> {
  const { host, symptoms } = node;
  const failures = [...new Set(symptoms.map(({ id }) => id))];
  // A stale runtime restarts onto its new files. If that would strand containers, a plain restart will not do.
  const mustRecreate =
    host?.runtime.stale && restartStrands(host.runtime.name, host.setup, host.runtime.versionOnDisk);
  // The kubelet's file is of another minor, so no remedy may restart the kubelet.
  const keepsKubelet = failures.includes('kubelet-half-upgraded');
  const escalation = escalationFor(failures, spec.reboot !== 'never', restartStopsPods(node)).filter(
    (remedy) => {
      const { restarts } = REMEDIES[remedy];
      return !(keepsKubelet && restarts) && !(mustRecreate && restarts === 'runtime');
    },
  );
  return { kind: 'repair', failures, escalation, keepsKubelet };
}
