import { writeSavedPlan } from '../config/saved-plan.ts';
import type { Sources } from '../config/sources.ts';
import { fileDigestsOf } from '../config/unused.ts';
import { commandOf } from '../domain/operations/index.ts';
import { hasBlockers } from '../domain/plan/report.ts';
import { reviewedOf, withPinnedHops } from '../domain/plan/saved-plan.ts';
import { EXIT } from './exit.ts';
import type { PlanFlags } from './flags.ts';
import { operator } from './operator.ts';
import type { Planning, PlanningBlocked } from './planning.ts';
import { findingsDocument, planDocument } from './render/documents.ts';
import { blockerMarkdown, planMarkdown } from './render/markdown.ts';
import { blockerLines, describeWork, planLines } from './render/plan.ts';
import type { Output } from './render/screen.ts';

/** Prints the plan and starts nothing. With --out, it also saves the plan. Returns the exit status. */
export function showPlan(
  planning: Planning | PlanningBlocked,
  flags: PlanFlags,
  sources: Sources,
  output: Output,
): number {
  const { width } = output.screen;
  const asMarkdown = flags.output === 'markdown';
  if ('blocker' in planning) {
    const { blocker } = planning;
    output.result(
      findingsDocument([blocker]),
      asMarkdown ? blockerMarkdown(blocker) : blockerLines(blocker, width),
    );
    return EXIT.blocked;
  }

  const { report, spec, server } = planning;
  const isBlocked = hasBlockers(report);
  // Save before printing, so standard output stays empty if the file cannot be written.
  if (flags.out !== undefined && !isBlocked) save(flags.out, planning, fileDigestsOf(sources));
  output.result(
    planDocument(report, spec),
    asMarkdown ? planMarkdown(report, spec, server) : planLines(report, spec, server, width),
  );
  if (flags.out !== undefined) {
    const saved = `Saved. To run it, with the same flags for reaching the cluster: belay ${commandOf(report.plan.purpose)} --plan ${flags.out}${report.openUpgradeId ? ' --take-over' : ''}`;
    output.progress.say(isBlocked ? 'The plan was not saved, because it has blockers.' : saved);
  }
  if (isBlocked) return EXIT.blocked;
  return flags.detailedExitcode && describeWork(report.plan) !== '' ? EXIT.changes : EXIT.done;
}

function save(path: string, { report, spec }: Planning, fileDigests: Record<string, string>): void {
  const notes = {
    savedAt: new Date().toISOString(),
    savedBy: operator(),
    ...findingsDocument(report.findings),
  };
  writeSavedPlan(path, { ...reviewedOf(report), fileDigests, spec: withPinnedHops(spec, report) }, notes);
}
