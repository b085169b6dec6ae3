import { asEvidence } from '../../domain/diagnosis/evidence.ts';
import { excessOver, scopeOf } from '../../domain/fleet/scope.ts';
import type { PlanRequest, Verdict } from '../../domain/fleet/workflow.ts';
import { hasWork } from '../../domain/plan/plan.ts';
import { withReviewedLoss } from '../../domain/plan/saved-plan.ts';
import type { UpgradeTask } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';
import { planMaintenance } from '../operations/maintenance/plan.ts';
import { planUpgrade } from '../operations/upgrade/plan.ts';

const MAX_REASONS = 20;

/** Plans a cluster again when its turn has come, and compares that with what was confirmed. */
export async function planTurn(
  attempt: Attempt,
  { spec }: UpgradeTask,
  { confirmed, rehearsesOnCopy }: Omit<PlanRequest, 'spec'>,
): Promise<Verdict> {
  const options = { takeOver: false, rehearsesOnCopy, onProgress: (line: string) => attempt.note(line) };
  const fresh = await (spec.maintenance ? planMaintenance : planUpgrade)(attempt.drivers, spec, options);
  const report = withReviewedLoss({ emptyDirs: confirmed.emptyDirs, spec }, fresh);

  const blockers = report.findings
    .filter(({ severity }) => severity === 'blocker')
    .map(({ id, node, message, remedy }) => `${node ? `${node}: ` : ''}${message} (${id}); ${remedy}`);
  if (blockers.length > 0) return { kind: 'blocked', reasons: fewOf(blockers) };
  if (!hasWork(report.plan)) return { kind: 'unchanged' };
  // The settings were fixed with the first plan, and those for a cluster that is down have no gates or windows.
  if (!report.plan.isApiDown !== !confirmed.isApiDown) {
    const change = `its API has ${confirmed.isApiDown ? 'come back' : 'gone down'} since the fleet was planned`;
    return { kind: 'blocked', reasons: [`${change}; renew this cluster by itself, and then skip it`] };
  }

  const scope = scopeOf(report);
  const acceptsLoss = spec.drain.deleteEmptyDirData === true;
  const excess = excessOver(confirmed, acceptsLoss ? { ...scope, emptyDirs: [] } : scope);
  return excess.length > 0
    ? { kind: 'unconfirmed', reasons: fewOf(excess), scope }
    : { kind: 'ready', plan: report.plan };
}

function fewOf(reasons: string[]): string[] {
  const more = reasons.length - MAX_REASONS;
  return [...reasons.slice(0, MAX_REASONS).map(asEvidence), ...(more > 0 ? [`and ${more} more`] : [])];
}
