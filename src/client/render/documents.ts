// What `-o json` prints. Scripts rely on these shapes, so each is spelled out here, and none is a domain
// type passed through: fields may be added, but never renamed or removed. docs/reference/json.md describes them.
import type { Finding } from '../../domain/findings/finding.ts';
import type { RestoreReport } from '../../domain/operations/restore/planner.ts';
import { describeChanges, stepOf } from '../../domain/plan/node-plan.ts';
import { visitPhasesOf, visitsOf } from '../../domain/plan/plan.ts';
import type { PlanReport } from '../../domain/plan/report.ts';
import { halts } from '../../domain/rollout/rollout.ts';
import type { NodeStatus } from '../../domain/rollout/status.ts';
import type { UpgradeHeader } from '../../domain/rollout/workflow.ts';
import type { Spec } from '../../domain/spec.ts';
import { describeOutcome, type Failure } from '../../domain/visit/visit.ts';
import type { UpgradeSummary, UpgradeView } from '../upgrades/view.ts';
import { advised, nextCommands } from './advice.ts';
import { failureOf, kubeletOf, stepNumber } from './vocabulary.ts';

export function findingsDocument(findings: Finding[]): object {
  return {
    findings: findings.map(({ id, severity, ignored, node, message, cause, seen, diff, remedy }) => ({
      id,
      severity,
      ignored,
      node,
      message,
      cause,
      seen,
      diff,
      remedy,
    })),
  };
}

export function planDocument(report: PlanReport, spec: Spec): object {
  const { plan, forecast } = report;
  return {
    cluster: { name: plan.cluster.name, uid: plan.cluster.uid },
    purpose: plan.purpose,
    from: plan.from,
    to: plan.to,
    runtime: plan.runtime,
    etcd: plan.etcd,
    image: plan.image,
    maxUnavailable: spec.maxUnavailable,
    ...findingsDocument(report.findings),
    nodes: visitsOf(plan).map(({ node, phase, nodePlan, scheduling }) => ({
      name: node.name,
      address: node.address,
      role: nodePlan.role,
      phase,
      kubeletVersion: nodePlan.kubeletFrom || undefined,
      changes: describeChanges(nodePlan),
      updates: stepOf(nodePlan, 'install-updates')?.updates.map(([name, version]) => ({ name, version })),
      canary: scheduling.isCanary,
    })),
    addons: report.addons && {
      order: report.addons.order.map(({ name, from, to, by, isInPlan }) => ({
        name,
        from,
        to,
        by,
        inPlan: isInPlan,
      })),
      unknown: report.addons.unknown,
    },
    forecast: forecast && {
      seconds: Math.round(forecast.durationMs / 1000),
      moves: forecast.moves,
      irreversible: forecast.irreversible,
      pointOfNoReturn: forecast.noReturn.join('; ') || undefined,
    },
    ignored: plan.ignored,
    emptyDirs: plan.emptyDirs,
    finished: report.finished,
    openUpgradeId: report.openUpgradeId,
    inventoryLines: visitPhasesOf(plan).at(-1)?.inventoryLines,
  };
}

export function restoreDocument(report: RestoreReport, spec: Spec): object {
  const { point, discards } = report;
  return {
    ...planDocument(report, spec),
    snapshot: { upgradeId: point.upgradeId, takenAt: timestamp(point.takenAtMs) },
    discards: discards && { writes: discards.writes, objects: discards.objects },
  };
}

export function listDocument(upgrades: UpgradeSummary[]): object {
  return {
    upgrades: upgrades.map(({ id, header, state, done, total, endedAtMs, workerAlive }) => ({
      id,
      state,
      ...headerFields(header),
      endedAt: timestamp(endedAtMs),
      done,
      total,
      workerAlive,
    })),
  };
}

export function upgradeDocument(view: UpgradeView): object {
  const { status } = view;
  const { failure } = view.rollout.changes ?? {};
  return {
    id: view.id,
    state: status.state,
    reason: status.reason,
    note: view.note?.text,
    ...headerFields(view.header),
    updatedAt: timestamp(view.asOfMs),
    endedAt: view.open ? undefined : timestamp(view.asOfMs),
    done: status.done,
    total: status.total,
    maxUnavailable: view.rollout.maxUnavailable ?? view.spec.maxUnavailable,
    secondsLeft: status.leftMs === undefined ? undefined : Math.round(status.leftMs / 1000),
    workerAlive: view.open ? view.contact === 'live' : undefined,
    webUi: view.uiUrl,
    nodes: status.nodes.map((node) => nodeFields(node, view)),
    remains: status.remains,
    untested: status.untested,
    comparison: status.comparison,
    addons: status.addons,
    clusterFailure: failure && {
      id: failure.id,
      message: failure.message,
      seen: failure.seen ?? [],
      done: failure.done,
    },
    soakUntil: view.open ? timestamp(status.soakUntilMs) : undefined,
    betweenHops: view.open ? view.rollout.betweenHops : undefined,
    inventoryLines: status.inventoryLines,
    ...sideFields(view),
  };
}

export function sideFields({ etcdSnapshots, webhookFailures }: UpgradeView): object {
  return {
    etcdSnapshots: etcdSnapshots?.map(({ path, worker, isRemoved, node, pathOnNode }) => ({
      path,
      worker,
      removed: isRemoved,
      node,
      pathOnNode,
      holdsEverySecret: true,
    })),
    webhookFailures: webhookFailures?.map(({ notice, event, atMs, stillTrying, message }) => ({
      notice,
      event,
      at: timestamp(atMs),
      stillTrying,
      message,
    })),
  };
}

export function headerFields(header: UpgradeHeader): object {
  const { cluster, purpose, from, to, runtime, etcd, image, ignored, access, startedBy, startedAtMs } =
    header;
  return {
    cluster: { name: cluster.name, uid: cluster.uid },
    purpose,
    from,
    to,
    runtime,
    etcd,
    image,
    ignored,
    simulated: access === undefined,
    startedBy,
    startReason: header.startReason,
    fleetId: header.fleetId,
    startedAt: timestamp(startedAtMs),
  };
}

function nodeFields(node: NodeStatus, view: UpgradeView): object {
  const { name, role, state, outcome } = node;
  const { progress, note } = view.visits.get(name) ?? {};
  const fitted = (failure: Failure | undefined): Failure | undefined =>
    failure && { ...failure, remedy: (failure.remedy && advised(failure.remedy, view)) || undefined };
  return {
    name,
    role,
    state,
    kubeletVersion: kubeletOf(node),
    workflowId: node.visit?.workflowId,
    awaitsApproval: node.awaitsApproval,
    step: progress && {
      name: progress.step,
      number: stepNumber(progress.step, role),
      goingBack: progress.goingBack,
      remedy: progress.remedy,
      startedAt: timestamp(progress.sinceMs),
      deadlineAt: timestamp(note?.deadlineAtMs),
      note: note?.text,
    },
    failure: failureFields(fitted(failureOf(node))),
    rollbackFailure: failureFields(
      fitted(outcome?.result === 'failed' ? outcome.recoveryFailure : undefined),
    ),
    outcome: outcome && describeOutcome(name, outcome),
    mended:
      outcome?.result === 'upgraded' && outcome.mending
        ? { failures: outcome.mending.failures, remedies: outcome.mending.remedies }
        : undefined,
    next: halts(state) ? nextCommands(name, view) : undefined,
  };
}

export function failureFields(failure: Failure | undefined): object | undefined {
  if (!failure) return undefined;
  const { step, kind, id, message, cause, seen = [], changed, remedy } = failure;
  return { step, kind, id, message, cause, seen, changed, remedy };
}

export function timestamp(ms: number | undefined): string | undefined {
  return ms === undefined ? undefined : new Date(ms).toISOString();
}
